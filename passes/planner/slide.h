// A result that is written band by band can take the bytes of an operand that have been consumed.

#ifndef PASSES_PLANNER_SLIDE_H_
#define PASSES_PLANNER_SLIDE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

// Where a result may lie over an operand, if this is the operand's last use. Distances are the
// result's offset less the operand's.
struct Overlay {
  ValueId operand = -1;
  bool in_place = false;     // At distance 0, with the call as it is.
  int64_t max_forward = 0;   // At this or less, with the bands in rising order.
  int64_t min_backward = 0;  // At this or more, in falling order.
};

// How the result of a node, or of a group, can lie over its operands.
struct Slide {
  ValueId result = -1;  // Nothing wrote it before. -1 if there is none such.
  std::vector<Overlay> overlays;
  std::optional<CallPlan> bands;  // For a node, the cut that the distances rest on.
};

// The most bytes that the result can share with the operand.
int64_t SharedBytes(const Graph& graph, const Slide& slide, const Overlay& overlay);

// The context's target does not stream.
Slide SlideOf(const Module& module, const Graph& graph, int node, const PassContext& context);
// A group only runs forwards.
Slide SlideOf(const Graph& graph, const Group& group);

// Whether the kernel takes all its operands where they lie.
bool CopiesNothing(const CallPlan& plan);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_SLIDE_H_
