// Takes a model's calls below the peak of its whole live tensors: it reorders them, runs them in
// groups or in place, and slides results over the part of an operand that has been consumed.
//
//   %y = alloc i8[8, 64]                    %y = alloc i8[8, 64] {tie = "tensors", tie_offset = 0}
//   call @f(%x, %y) {axes = [8]}      =>    for %i = 0 to 8 {
//                                             call @f(%x[%i +: 1], %y[%i +: 1])
//                                           }
//                                           free %x      // It was at tie_offset 64.
//
// All tensors become one tied block, which the tiler leaves alone. The calls of a time loop are
// treated like the others, and any other loop is one node.

#ifndef PASSES_PLANNER_SHRINK_H_
#define PASSES_PLANNER_SHRINK_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::planner {

// For the least memory.
absl::Status Shrink(Module& module, PassContext& context);

// For the fewest cycles within the main pool. Returns false, having changed nothing, if whole
// tensors fit or if no plan does. The module's time loops are open.
bool ShrinkToFit(Module& module, PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_SHRINK_H_
