// The ways to run each span of nodes with DMA, and what each takes of the fast pool and in cycles.

#ifndef PASSES_PLANNER_STREAMED_WAYS_H_
#define PASSES_PLANNER_STREAMED_WAYS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"
#include "passes/planner/segment.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

class StreamedWays {
 public:
  struct Way {
    int64_t fast_bytes = 0;  // For tiles and inner buffers; resident tensors come on top.
    int64_t cycles = 0;
    double engine_cycles = 0;
    const CallPlan* plan = nullptr;  // Of a call on its own.
    int64_t band_rows = 0;           // Of a group's bands.
    int64_t stages = 1;
    bool has_slabs = false;
  };

  StreamedWays(const Module& module, const Graph& graph, const GroupFinder& finder,
               const PassContext& context);

  // With the buffers that are resident now, smallest first. Empty for a node that is no call, and
  // for nodes that cannot be a group.
  const std::vector<Way>& Of(Span span, Arrival arrival);
  Segment ToSegment(Span span, Arrival arrival, const Way& way);

  // The buffers that only these nodes use, and that are in the fast pool if they are a group.
  std::vector<ValueId> InnerBuffers(Span span) const;

 private:
  using Residents = std::vector<bool>;

  std::vector<Way> GroupWays(Span span, Arrival arrival, const std::vector<ValueId>& inner);
  std::optional<Way> WayOf(const Group& group, int64_t inner_bytes, int64_t stages, Arrival arrival,
                           const std::vector<ValueId>& inner);
  std::optional<int64_t> InnerBytes(const Group& group, const std::vector<ValueId>& inner) const;
  const std::optional<CallPlan>& PlanOf(const Member& member, int64_t stages, Arrival arrival,
                                        const std::vector<ValueId>& inner);
  Residents ResidentsOf(Span span, const std::vector<ValueId>& inner) const;

  const Module& module_;
  const Graph& graph_;
  const PassContext& context_;
  const GroupFinder& finder_;
  std::vector<int> longest_runs_;  // By node.
  std::map<std::tuple<Span, Arrival, Residents>, std::pair<std::vector<Way>, std::vector<CallPlan>>>
      ways_;
  // By node, band and stages.
  std::map<std::tuple<int, int64_t, int64_t, Arrival, Residents>, std::optional<CallPlan>>
      band_plans_;
};

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_STREAMED_WAYS_H_
