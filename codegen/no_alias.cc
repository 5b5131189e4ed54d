#include "codegen/no_alias.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace sluice::codegen {
namespace {

bool MayBeInPlace(const Extern& declaration, int64_t position) {
  return !declaration.params[position].in_place.empty() ||
         std::ranges::any_of(declaration.params, [&](const ExternParam& other) {
           return std::ranges::count(other.in_place, position) > 0;
         });
}

// As positions among the C function's parameters. An `overread` may reach a neighbour's bytes, but
// must not affect results, so it may see them old or new.
std::vector<unsigned> DisjointPointers(const Extern& declaration) {
  std::vector<unsigned> pointers;
  unsigned next = 0;
  for (int64_t i = 0; i < std::ssize(declaration.params); ++i) {
    const ExternParam& param = declaration.params[i];
    if (param.kind == ExternParam::Kind::kAddress) return {};  // Its extent is not declared.
    if (param.kind == ExternParam::Kind::kArray && !MayBeInPlace(declaration, i))
      pointers.push_back(next);
    next += 1 + std::ranges::count(param.shape, kDynamic);
    if (param.strided && !param.shape.empty()) next += param.shape.size() - 1;
  }
  return pointers;
}

}  // namespace

bool MarkDisjointViews(const std::set<std::string>& checked, const Machine& machine,
                       Callees& callees) {
  bool marked = false;
  std::unique_ptr<llvm::Module> analysed;
  for (auto& [name, callee] : callees) {
    llvm::Function*& function = callee.function;
    if (!checked.contains(name) || function->isDeclaration()) continue;
    const std::vector<unsigned> pointers = DisjointPointers(*callee.declaration);
    // Emitting the call reports a definition that does not fit its declaration.
    const auto is_pointer = [&](unsigned i) {
      return i < function->arg_size() && function->getArg(i)->getType()->isPointerTy();
    };
    if (pointers.empty() || !std::ranges::all_of(pointers, is_pointer)) continue;
    // A copy's computed `goto` would land in the original.
    if (std::ranges::any_of(*function, &llvm::BasicBlock::hasAddressTaken)) continue;
    if (analysed == nullptr) {
      analysed = llvm::CloneModule(*function->getParent());
      machine.InferMemoryEffects(*analysed);
    }
    if (!analysed->getFunction(function->getName())->onlyAccessesInaccessibleMemOrArgMem())
      continue;
    if (!function->hasLocalLinkage() || !function->use_empty()) {
      llvm::ValueToValueMapTy map;
      function = llvm::CloneFunction(function, map);
      function->setLinkage(llvm::GlobalValue::InternalLinkage);
    }
    for (const unsigned i : pointers) function->addParamAttr(i, llvm::Attribute::NoAlias);
    marked = true;
  }
  return marked;
}

}  // namespace sluice::codegen
