// The files given with --link.

#ifndef CODEGEN_USER_CODE_H_
#define CODEGEN_USER_CODE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "codegen/library.h"
#include "codegen/machine.h"
#include "codegen/objects.h"

namespace sluice::codegen {

// For an error in a device's code that only the host's compiler finds.
inline constexpr char kNeedsTwin[] =
    "this is as the CPU emulates the device: put inline PTX and the GPU's builtins under `#ifdef "
    "__CUDA_ARCH__`, with a portable twin in the `#else`";

// Links the source and bitcode files of `options.link` into `code`, and returns the objects that
// came as machine code. The sources may include `header`.
absl::StatusOr<std::vector<Object>> LinkUserCode(const LibraryOptions& options,
                                                 const OutputFile& header, Machine& machine,
                                                 llvm::Module& code);

// Moves those of `candidates` that `objects` need to their end, as a linker takes from an archive.
absl::Status TakeNeededObjects(std::vector<Object> candidates, std::vector<Object>& objects);

}  // namespace sluice::codegen

#endif  // CODEGEN_USER_CODE_H_
