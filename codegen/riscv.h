// What a RISC-V object must agree on with the firmware that links it.

#ifndef CODEGEN_RISCV_H_
#define CODEGEN_RISCV_H_

#include <string>

#include "absl/status/statusor.h"

namespace llvm {
class MCSubtargetInfo;
class Module;
}  // namespace llvm

namespace sluice::codegen {

// As a C compiler's -march and -mabi spell them.
struct RiscvNames {
  std::string isa;
  std::string abi;
};

// For the extensions that `core` has, and a description's `float_abi`.
absl::StatusOr<RiscvNames> NameRiscv(const llvm::MCSubtargetInfo& core,
                                     const std::string& float_abi);

// On RV64, a 32-bit integer is passed and returned with its sign extended, and C code counts on it.
// This marks those that leave `module`.
void SignExtendWords(llvm::Module& module);

}  // namespace sluice::codegen

#endif  // CODEGEN_RISCV_H_
