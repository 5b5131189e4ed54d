#include "codegen/riscv.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/TargetParser/RISCVISAInfo.h"

namespace sluice::codegen {

absl::StatusOr<RiscvNames> NameRiscv(const llvm::MCSubtargetInfo& core,
                                     const std::string& float_abi) {
  std::vector<std::string> features;
  for (const llvm::SubtargetFeatureKV& feature : core.getEnabledProcessorFeatures()) {
    features.push_back(absl::StrCat("+", feature.Key));
  }
  const bool is_wide = core.getTargetTriple().isArch64Bit();
  if (core.checkFeatures(is_wide ? "-64bit" : "+64bit")) {
    return absl::InvalidArgumentError(
        absl::StrCat("its cpu or features are not for a core of ", is_wide ? 64 : 32, " bits"));
  }
  auto parsed = llvm::RISCVISAInfo::parseFeatures(is_wide ? 64 : 32, features);
  if (!parsed) return absl::InvalidArgumentError("features: " + llvm::toString(parsed.takeError()));
  const llvm::RISCVISAInfo& isa = **parsed;

  // By default, floats are passed in the widest registers that there are.
  std::string abi = isa.computeDefaultABI().str();
  const bool passes_in_fpu = abi.ends_with('f') || abi.ends_with('d');
  if (float_abi == "hard" && !passes_in_fpu) {
    return absl::InvalidArgumentError(
        "float_abi is hard, which needs the feature +f or +d, and not +e");
  }
  if (float_abi.starts_with("soft") && passes_in_fpu) abi.pop_back();
  return RiscvNames{isa.toString(), abi};
}

void SignExtendWords(llvm::Module& module) {
  using llvm::Attribute;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !function.hasLocalLinkage() &&
        function.getReturnType()->isIntegerTy(32) && !function.hasRetAttribute(Attribute::ZExt)) {
      function.addRetAttr(Attribute::SExt);
    }
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || call->isInlineAsm() || call->getIntrinsicID() != 0) continue;
      for (unsigned i = 0; i < call->arg_size(); ++i) {
        if (call->getArgOperand(i)->getType()->isIntegerTy(32) &&
            !call->paramHasAttr(i, Attribute::ZExt)) {
          call->addParamAttr(i, Attribute::SExt);
        }
      }
    }
  }
}

}  // namespace sluice::codegen
