#include "codegen/dumps.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "llvm/IR/Module.h"

namespace sluice::codegen {

Dumps::Dumps(const std::string& name) {
  if (const char* folder = std::getenv("SLUICE_KEEP_LLVM")) stem_ = absl::StrCat(folder, "/", name);
}

absl::Status Dumps::KeepInput(const llvm::Module& code) const {
  return stem_.empty() ? absl::OkStatus() : KeepIr(code, ".in.ll");
}

absl::Status Dumps::KeepOptimized(const llvm::Module& code, Machine& machine) const {
  if (stem_.empty()) return absl::OkStatus();
  SLUICE_RETURN_IF_ERROR(KeepIr(code, ".opt.ll"));
  SLUICE_ASSIGN_OR_RETURN(const std::string assembly, machine.EmitAssembly(code));
  return os::WriteFile(stem_ + ".s", assembly);
}

absl::Status Dumps::KeepIr(const llvm::Module& code, const char* suffix) const {
  std::string text;
  llvm::raw_string_ostream(text) << code;
  return os::WriteFile(stem_ + suffix, text);
}

}  // namespace sluice::codegen
