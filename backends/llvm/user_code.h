// The files given with --link.

#ifndef BACKENDS_LLVM_USER_CODE_H_
#define BACKENDS_LLVM_USER_CODE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/llvm/library.h"
#include "backends/llvm/machine.h"
#include "backends/llvm/objects.h"

namespace sluice::codegen {

// Links the C and bitcode files of `options.link` into `code`, and returns the objects that came as
// machine code. The C files may include `header`.
absl::StatusOr<std::vector<Object>> LinkUserCode(const LibraryOptions& options,
                                                 const OutputFile& header, Machine& machine,
                                                 llvm::Module& code);

// Moves those of `candidates` that `objects` need to their end, as a linker takes from an archive.
absl::Status TakeNeededObjects(std::vector<Object> candidates, std::vector<Object>& objects);

}  // namespace sluice::codegen

#endif  // BACKENDS_LLVM_USER_CODE_H_
