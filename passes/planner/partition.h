// Chooses where groups begin and end.

#ifndef PASSES_PLANNER_PARTITION_H_
#define PASSES_PLANNER_PARTITION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"

namespace sluice::planner {

// Fitting comes first, and then speed.
struct Estimate {
  int64_t excess = 0;  // The bytes that the capacities are short of.
  double cycles = 0;

  Estimate operator+(const Estimate& other) const {
    return {excess + other.excess, cycles + other.cycles};
  }
  auto operator<=>(const Estimate&) const = default;
};

// Of the best way to run the nodes as one segment. A single node always has one.
using Estimator = absl::FunctionRef<std::optional<Estimate>(Span)>;

struct Partition {
  std::vector<Span> spans;
  Estimate total;
};

// The one whose estimates have the least sum.
Partition BestPartition(int nodes, Estimator estimate);

// Says what is in the group, and why the nodes on either side of it are not.
Remark ExplainGroup(const Module& module, const Graph& graph, const GroupFinder& finder,
                    const Group& group, Estimator estimate);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_PARTITION_H_
