// The ways to run each span of nodes within one block, and what each takes in bytes and cycles.

#ifndef PASSES_PLANNER_BLOCK_WAYS_H_
#define PASSES_PLANNER_BLOCK_WAYS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"
#include "passes/planner/partition.h"
#include "passes/planner/segment.h"
#include "passes/planner/slide.h"

namespace sluice::planner {

class BlockWays {
 public:
  struct Way {
    int64_t bytes = 0;  // Of all that is live meanwhile.
    double cycles = 0;
    int64_t band_rows = 0;  // Of a group's bands.

    Estimate Within(int64_t capacity) const {
      return {std::max<int64_t>(bytes - capacity, 0), cycles};
    }
  };

  // The context's target does not stream.
  BlockWays(const Module& module, const Graph& graph, const PassContext& context);

  // The fastest that fits, or else the smallest. Null if the nodes cannot be a group.
  const Way* Best(Span span, int64_t capacity) const;
  // A node on its own is left whole. Only the operands that end there are in the slide.
  std::pair<Segment, Slide> ToSegment(Span span, const Way& way);

  const GroupFinder& finder() const { return finder_; }

 private:
  void AddNode(int node);
  void AddGroups(Span span);
  const std::optional<CallPlan>& PlanOf(const Member& member);
  Slide OverDyingOperands(Slide slide, Span span) const;
  int64_t LiveBytes(Span span) const;

  const Module& module_;
  const Graph& graph_;
  const PassContext& context_;
  const GroupFinder finder_;
  std::vector<Slide> slides_;     // By node.
  std::vector<int64_t> started_;  // The bytes of the tensors that start before each node.
  std::vector<int64_t> ended_;    // And of those that end before it.
  std::vector<std::vector<std::vector<Way>>> ways_;  // By first node, and size less 1.
  std::map<std::pair<int, int64_t>, std::optional<CallPlan>> plans_;  // By node and band.
};

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_BLOCK_WAYS_H_
