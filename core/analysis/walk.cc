#include "core/analysis/walk.h"

#include <algorithm>

#include "core/ir/ops.h"

namespace sluice {

void WalkOp(const Op& op, absl::FunctionRef<void(const Op&)> visit) {
  visit(op);
  for (const Region& region : op.regions) Walk(region, visit);
}

void WalkOpMutable(Op& op, absl::FunctionRef<void(Op&)> visit) {
  visit(op);
  for (Region& region : op.regions) WalkMutable(region, visit);
}

int64_t CountOps(const Op& op) {
  int64_t count = 0;
  WalkOp(op, [&](const Op&) { ++count; });
  return count;
}

bool Contains(const Op& op, OpKind kind) {
  bool found = false;
  WalkOp(op, [&](const Op& inner) { found |= inner.kind == kind; });
  return found;
}

void ForEachScalarUse(const Op& op, absl::FunctionRef<void(ValueId)> visit) {
  WalkOp(op, [&](const Op& inner) {
    ForEachExpr(inner, [&](const Expr& expr) { ForEachValue(expr, visit); });
  });
}

void WalkOutermostParallels(const Region& region, absl::FunctionRef<void(const Op&)> visit) {
  for (const Op& op : region.ops) {
    if (op.kind == OpKind::kParallel) {
      visit(op);
    } else {
      for (const Region& inner : op.regions) WalkOutermostParallels(inner, visit);
    }
  }
}

void WalkOutermostParallelsMutable(Region& region, absl::FunctionRef<void(Op&)> visit) {
  WalkOutermostParallels(region, [&](const Op& loop) { visit(const_cast<Op&>(loop)); });
}

int64_t TasksOncePlanned(const Op& loop, int64_t threads) {
  const Expr trips = TripCount(loop);
  return loop.attributes.Int(attr::kTasks)
      .value_or(trips.IsConstant() ? std::clamp<int64_t>(trips.constant(), 1, threads) : threads);
}

bool IsWork(const Op& op) {
  bool found = false;
  WalkOp(op, [&](const Op& inner) {
    found |= inner.kind == OpKind::kCall || inner.kind == OpKind::kOther ||
             inner.kind == OpKind::kFill || inner.kind == OpKind::kStore ||
             inner.kind == OpKind::kParallel;
  });
  return found || (op.kind == OpKind::kFor && !op.results.empty());
}

}  // namespace sluice
