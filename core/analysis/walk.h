// Questions about an op together with the ops inside it.

#ifndef CORE_ANALYSIS_WALK_H_
#define CORE_ANALYSIS_WALK_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/ir/ir.h"

namespace sluice {

inline std::span<const ValueId> CarriedValues(const Op& loop) {
  return std::span(loop.regions[0].args).subspan(1);
}

// Visits `op` and every op inside it.
void WalkOp(const Op& op, absl::FunctionRef<void(const Op&)> visit);
void WalkOpMutable(Op& op, absl::FunctionRef<void(Op&)> visit);
int64_t CountOps(const Op& op);
bool Contains(const Op& op, OpKind kind);

// Visits each scalar that `op`, or an op inside it, uses.
void ForEachScalarUse(const Op& op, absl::FunctionRef<void(ValueId)> visit);

inline bool StartsOrEndsBuffer(const Op& op) {
  return op.kind == OpKind::kAlloc || op.kind == OpKind::kFree || op.kind == OpKind::kConstant;
}

// Visits each `parallel` loop that is inside no other. Only those have tasks.
void WalkOutermostParallels(const Region& region, absl::FunctionRef<void(const Op&)> visit);
void WalkOutermostParallelsMutable(Region& region, absl::FunctionRef<void(Op&)> visit);
// How many tasks such a loop has, or will have once it is planned for so many threads.
int64_t TasksOncePlanned(const Op& loop, int64_t threads);

// Whether the op computes, rather than only moving data and finding out where to.
bool IsWork(const Op& op);

}  // namespace sluice

#endif  // CORE_ANALYSIS_WALK_H_
