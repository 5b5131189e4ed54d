// A group as one loop over its ticks.
//
//   %t = alloc i8[8, 64]                  %t = alloc i8[192]
//   call @f(%x, %t) {axes = [8]}    =>    for %tick = 0 to 9 {
//   call @g(%t, %y) {axes = [8]}            if %tick < 8 {
//                                             (move rows 1 and 2 of %t to 0 and 1)
//                                             call @f(%x[%tick ...], (%t as i8[3, 64])[2 +: 1])
//                                           }
//                                           if 1 <= %tick {
//                                             call @g((%t as i8[3, 64])[...], %y[%tick - 1 +: 1])
//                                           }
//                                         }

#ifndef PASSES_PLANNER_GROUP_LOOP_H_
#define PASSES_PLANNER_GROUP_LOOP_H_

#include <vector>

#include "core/ir/ir.h"
#include "passes/planner/graph.h"
#include "passes/planner/segment.h"

namespace sluice::planner {

// `nodes` are the ops of the segment's nodes. The tensors that become rings change their types.
// If the group has slabs, `task` is the index of the parallel loop that stands around its ticks.
std::vector<Op> BuildGroupLoop(Module& module, const Graph& graph, const Segment& segment,
                               const std::vector<Op>& nodes, const Expr& task);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_GROUP_LOOP_H_
