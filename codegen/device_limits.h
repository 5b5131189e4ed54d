// What linked kernels may use on a device, and what must be taken out of them.

#ifndef CODEGEN_DEVICE_LIMITS_H_
#define CODEGEN_DEVICE_LIMITS_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "llvm/IR/Module.h"

namespace sluice::codegen {

// `__restrict__` promises that nothing else touches the bytes, but after a barrier other threads
// may.
void DropNoAliasAcrossBarriers(llvm::Module& code);

std::set<std::string> UndefinedVariables(const llvm::Module& code);

// Something that optimised code uses and the device lacks, as nothing is linked with its image
// later. The runtime may leave the variables in `provided` undefined.
std::optional<std::string> FindUnsupported(const llvm::Module& code,
                                           const std::set<std::string>& provided);

// Of the `__shared__` arrays that the entry reaches.
int64_t StaticSharedBytes(const llvm::Function& entry);

}  // namespace sluice::codegen

#endif  // CODEGEN_DEVICE_LIMITS_H_
