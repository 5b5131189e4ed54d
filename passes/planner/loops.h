#ifndef PASSES_PLANNER_LOOPS_H_
#define PASSES_PLANNER_LOOPS_H_

#include <span>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/tiling.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

// What stands before and after the inner loop, or the call, at one level of a nest.
struct Level {
  std::vector<Op> before;
  std::vector<Op> stores;
  std::vector<Op> frees;
};

std::vector<Op> Around(Level level, Op inner);

// `call` on a tile, which has a range for each of the plan's loops. Its tiles and their
// copies are added to `levels`, of which the first is outside all loops.
Op CallThroughTiles(Module& module, const Op& call, const Plan& plan,
                    std::span<const TileRange> tile, std::span<Level* const> levels);

// The loops, tiles and copies that run `call` as `plan` says.
std::vector<Op> BuildLoops(Module& module, const Op& call, const Plan& plan);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_LOOPS_H_
