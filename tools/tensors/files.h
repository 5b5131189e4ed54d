// Tensor files: raw bytes, or NumPy's .npy.

#ifndef TOOLS_TENSORS_FILES_H_
#define TOOLS_TENSORS_FILES_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/tensors/spec.h"

namespace sluice::tensors {

// The tensor's bytes. A .npy file must have its type, and its shape but for dimensions of 1, or be
// flat; it may have either byte order and either layout.
absl::StatusOr<std::string> FromFile(const std::string& path, const Spec& spec,
                                     const std::string& file);

// The format follows the extension.
std::string ToFile(const std::string& path, const Spec& spec, const std::string& bytes);

}  // namespace sluice::tensors

#endif  // TOOLS_TENSORS_FILES_H_
