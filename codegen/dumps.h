// Leaves a module's stages in the folder that the environment variable SLUICE_KEEP_LLVM names, if
// any.

#ifndef CODEGEN_DUMPS_H_
#define CODEGEN_DUMPS_H_

#include <string>

#include "absl/status/status.h"
#include "codegen/machine.h"

namespace sluice::codegen {

class Dumps {
 public:
  explicit Dumps(const std::string& name);

  absl::Status KeepInput(const llvm::Module& code) const;  // NAME.in.ll
  absl::Status KeepOptimized(const llvm::Module& code,
                             Machine& machine) const;  // NAME.opt.ll and NAME.s

 private:
  absl::Status KeepIr(const llvm::Module& code, const char* suffix) const;

  std::string stem_;  // Empty if nothing is kept.
};

}  // namespace sluice::codegen

#endif  // CODEGEN_DUMPS_H_
