// Turns LLVM's errors about a file into ours.

#ifndef BACKENDS_LLVM_LLVM_STATUS_H_
#define BACKENDS_LLVM_LLVM_STATUS_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "llvm/Support/Error.h"

namespace sluice::codegen {

inline absl::Status FileError(const std::string& file, const std::string& text) {
  return absl::InvalidArgumentError(file + ": error: " + text);
}

inline absl::Status ToStatus(const std::string& file, llvm::Error error) {
  return error ? FileError(file, llvm::toString(std::move(error))) : absl::OkStatus();
}

template <typename T>
absl::StatusOr<T> ToStatus(const std::string& file, llvm::Expected<T> value) {
  if (!value) return ToStatus(file, value.takeError());
  return std::move(*value);
}

}  // namespace sluice::codegen

#endif  // BACKENDS_LLVM_LLVM_STATUS_H_
