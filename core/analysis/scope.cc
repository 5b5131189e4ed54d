#include "core/analysis/scope.h"

#include <optional>

#include "core/analysis/walk.h"
#include "core/ir/ops.h"

namespace sluice {
namespace {

constexpr int kMaxMeaningNodes = 64;

bool FitsIn(const Expr& expr, int& nodes) {
  if (--nodes < 0) return false;
  for (const Expr& operand : expr.operands()) {
    if (!FitsIn(operand, nodes)) return false;
  }
  return true;
}

}  // namespace

Scope::Scope(const Function& function) {
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kLet) BindResults(op);
  });
}

Expr Scope::Resolve(const Expr& expr) const {
  if (expr.IsConstant()) return expr;
  return Substitute(expr, [&](ValueId scalar) -> std::optional<Expr> {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
      const auto found = scope->meanings_.find(scalar);
      if (found != scope->meanings_.end()) return found->second;
    }
    return std::nullopt;
  });
}

void Scope::Bind(ValueId scalar, const Expr& meaning) {
  int nodes = kMaxMeaningNodes;
  meanings_[scalar] = FitsIn(meaning, nodes) ? meaning : Unknown();
}

void Scope::BindResults(const Op& op) {
  if (StartsOrEndsBuffer(op)) return;
  for (const ValueId result : op.results) {
    Bind(result, op.kind == OpKind::kLet ? Resolve(op.scalars[0]) : Unknown());
  }
}

Expr Scope::BindIteration(const Op& loop, const Expr& iteration) {
  const Expr index = Resolve(loop.scalars[0]) + iteration * LoopStep(loop);
  const Expr bound = Resolve(loop.scalars[1]);
  Bind(loop.regions[0].args[0], index);
  for (const ValueId carried : CarriedValues(loop)) Bind(carried, Unknown());
  return And(LessEqual(0, iteration), LoopStep(loop) > 0 ? Less(index, bound) : Less(bound, index));
}

}  // namespace sluice
