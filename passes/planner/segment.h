// What the planner decides: how the nodes fall into segments, and how each segment runs.

#ifndef PASSES_PLANNER_SEGMENT_H_
#define PASSES_PLANNER_SEGMENT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

// One node, or a group.
struct Segment {
  Span span;
  std::optional<Group> group;
  // One for each of a group's members. A node on its own has one, or none if it stays as it is.
  std::vector<CallPlan> plans;

  int64_t Tasks() const {
    return group ? group->Tasks() : plans.empty() ? 1 : plans[0].share.tasks;
  }
};

// The tile and the loop of a member's plan.
CallPlan TilingOf(const Member& member, int64_t stages);

// What a group adds to its calls' cycles: its ticks, and the shifting of its rings.
double GroupOverhead(const Group& group, const Target& target);

// Replaces the function's body. Buffers start just before their first use and end just after their
// last, and those that reside as copies are copied. The graph is of no use afterwards.
void Rewrite(Module& module, const Graph& graph, const std::vector<Segment>& segments,
             PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_SEGMENT_H_
