// Shares the fast pool between the tensors that stay in it, the rings of groups, and the tiles that
// pass through.

#ifndef PASSES_PLANNER_RESIDENCY_H_
#define PASSES_PLANNER_RESIDENCY_H_

#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"
#include "passes/planner/segment.h"

namespace sluice::planner {

// Sets `resident` on the buffers that may reside, and explains each group in a remark.
std::vector<Segment> ChooseSegments(const Module& module, Graph& graph, const GroupFinder& finder,
                                    PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_RESIDENCY_H_
