// Estimates whether each call's constants can arrive before it needs them.

#ifndef PASSES_PLANNER_ARRIVAL_H_
#define PASSES_PLANNER_ARRIVAL_H_

#include <cstdint>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/graph.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

struct NodeArrival {
  int64_t constant_bytes = 0;  // To fetch: all of a staged constant, once, and parts of the others.
  Arrival arrival = Arrival::kLate;
};

// What prefetch can be expected to hold of later calls' constants.
inline int64_t PrefetchBytes(const PassContext& context) { return context.FastPoolBudget() / 3; }

// By node. It simulates the engine, fetching only constants, beside the core. The target streams.
std::vector<NodeArrival> EstimateArrivals(const Module& module, const Graph& graph,
                                          const PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_ARRIVAL_H_
