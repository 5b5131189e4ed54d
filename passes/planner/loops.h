#ifndef PASSES_PLANNER_LOOPS_H_
#define PASSES_PLANNER_LOOPS_H_

#include <span>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/tiling.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

// What stands before and after the inner loop, or the call, at one level of a nest.
struct LoopLevel {
  std::vector<Op> before;
  std::vector<Op> stores;
  std::vector<Op> frees;
};

std::vector<Op> Around(LoopLevel level, Op inner);

// A copy with the location and the layer of `user`.
Op CopyFor(const Op& user, View from, View to);

// `call` on a tile, which has a range for each axis. Its tiles and their
// copies are added to `levels`, of which the first is outside all loops.
Op CallThroughTiles(Module& module, const Op& call, const CallPlan& plan,
                    const std::vector<TileRange>& tile, std::span<LoopLevel* const> levels);

// The loops, tiles and copies that run `call` as `plan` says. If that has several tasks, `task` is
// the index of their loop.
std::vector<Op> BuildLoops(Module& module, const Op& call, const CallPlan& plan, const Expr& task);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_LOOPS_H_
