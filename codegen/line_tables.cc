#include "codegen/line_tables.h"

#include <vector>

#include "core/target/trap_symbol.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace sluice::codegen {
namespace {

bool IsTrap(const llvm::Function& function) {
  return function.getName().starts_with(kTrapSymbolPrefix) ||
         function.getName().starts_with(kMisalignedSymbolPrefix);
}

// A compile unit for functions that have no source.
class GeneratedUnit {
 public:
  explicit GeneratedUnit(llvm::Module& code)
      : builder_(code), file_(builder_.createFile(kGeneratedFile, "")) {
    builder_.createCompileUnit(llvm::dwarf::DW_LANG_C11, file_, "Sluice", /*isOptimized=*/true, "",
                               0, "", llvm::DICompileUnit::LineTablesOnly);
  }
  ~GeneratedUnit() { builder_.finalize(); }

  // Returns the function's line 0.
  llvm::DILocation* Add(llvm::Function& function) {
    function.setSubprogram(builder_.createFunction(
        file_, function.getName(), "", file_, 0,
        builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), 0,
        llvm::DINode::FlagArtificial,
        llvm::DISubprogram::SPFlagDefinition | llvm::DISubprogram::SPFlagOptimized));
    return llvm::DILocation::get(function.getContext(), 0, 0, function.getSubprogram());
  }

 private:
  llvm::DIBuilder builder_;
  llvm::DIFile* const file_;
};

void PutAt(llvm::Function& function, llvm::DILocation* location) {
  for (llvm::Instruction& each : llvm::instructions(function)) each.setDebugLoc(location);
}

// `location` as if its outermost function were inlined at `root`.
llvm::DILocation* InlinedAt(const llvm::DILocation& location, llvm::DILocation* root) {
  const llvm::DILocation* caller = location.getInlinedAt();
  return llvm::DILocation::get(root->getContext(), location.getLine(), location.getColumn(),
                               location.getScope(),
                               caller != nullptr ? InlinedAt(*caller, root) : root);
}

}  // namespace

void ExtendLineTables(llvm::Module& code) {
  if (code.debug_compile_units().empty()) return;
  GeneratedUnit unit(code);
  for (llvm::Function& function : code) {
    if (function.isDeclaration() || function.getSubprogram() != nullptr || IsTrap(function))
      continue;
    PutAt(function, unit.Add(function));
  }
}

void LocateTraps(llvm::Module& code) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Function& function : code) {
    if (!IsTrap(function)) continue;
    for (llvm::User* user : function.users()) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call != nullptr && call->getDebugLoc()) calls.push_back(call);
    }
  }
  if (calls.empty()) return;
  GeneratedUnit unit(code);
  for (llvm::CallBase* call : calls) {
    llvm::Function* shared = call->getCalledFunction();
    llvm::ValueToValueMapTy map;
    llvm::Function* own = llvm::CloneFunction(shared, map);
    PutAt(*own, InlinedAt(*call->getDebugLoc(), unit.Add(*own)));
    call->setCalledFunction(own);
    if (shared->use_empty()) shared->eraseFromParent();
  }
}

}  // namespace sluice::codegen
