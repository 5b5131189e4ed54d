// Reading, walking and cloning ops.

#ifndef CORE_IR_OPS_H_
#define CORE_IR_OPS_H_

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/ir.h"

namespace sluice {

// The cost of a call whose extern declares none.
inline constexpr int64_t kDefaultCallCycles = 1000;

inline bool IsCopy(const Op& op) {
  return op.kind == OpKind::kCopy || op.kind == OpKind::kCopyAsync;
}
// The core makes such a copy where it can, so that shifting a ring never queues behind a load.
inline bool IsMoveWithinBuffer(const Op& op) {
  return op.kind == OpKind::kCopy && op.views[0].buffer == op.views[1].buffer;
}
inline bool UsesQueue(const Op& op) {
  return op.kind == OpKind::kCopyAsync || op.kind == OpKind::kCommit || op.kind == OpKind::kWait;
}
inline int64_t QueueOf(const Op& op) { return op.scalars[0].constant(); }
inline int64_t WaitCount(const Op& wait) { return wait.scalars[1].constant(); }

inline bool IsLoop(const Op& op) { return op.kind == OpKind::kFor || op.kind == OpKind::kParallel; }
// A loop's scalars start with its lower bound, upper bound and step; carried values follow.
inline constexpr int kLoopBounds = 3;
inline int64_t LoopStep(const Op& loop) { return loop.scalars[2].constant(); }
// Never negative.
Expr TripCount(const Op& loop);

// How many tasks share the iterations of a `parallel` loop. It is 1 for a loop that is not planned
// yet, or is inside another.
inline int64_t TasksOf(const Op& loop) { return loop.attributes.Int(attr::kTasks).value_or(1); }
// The most that any loop of the function has.
int64_t MostTasks(const Function& function);
// The buffer whose rows are the tasks' frames in this pool, or -1.
ValueId FramesIn(const Function& function, const Op& loop, std::string_view pool);

int64_t CallCycles(const Module& module, const Op& call);
// The parameter that each of a call's views is passed as.
std::vector<const ExternParam*> ViewParams(const Extern& callee);

// What a buffer's type and the kernels that use it ask of its place.
struct PlacementNeeds {
  int64_t align = 1;
  int64_t underread = 0;
  int64_t overread = 0;
};
// Indexed by ValueId.
std::vector<PlacementNeeds> PlacementNeedsOf(const Module& module);

// Visits every op, each before those of its regions.
void Walk(const Region& region, absl::FunctionRef<void(const Op&)> visit);
void WalkMutable(Region& region, absl::FunctionRef<void(Op&)> visit);

// Visits the op's scalars, its subscripts and what its regions yield, but not the ops in those.
void ForEachExpr(const Op& op, absl::FunctionRef<void(const Expr&)> visit);
void ForEachExprMutable(Op& op, absl::FunctionRef<void(Expr&)> visit);

// What a clone uses in place of each value: any expression for a scalar, Expr::Value for a buffer.
using ValueMap = std::map<ValueId, Expr>;
Expr Remap(const Expr& expr, const ValueMap& map);
// A copy of `op` that uses values as `map` says and defines fresh ones, which are added to `map`.
Op Clone(const Op& op, Function& function, ValueMap& map);

// Drops `alloc`, `free` and `constant` ops of buffers that nothing uses, and externs that a backend
// supplies and nothing calls.
void RemoveUnused(Module& module);

}  // namespace sluice

#endif  // CORE_IR_OPS_H_
