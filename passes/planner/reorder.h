// Chooses the order of the nodes.

#ifndef PASSES_PLANNER_REORDER_H_
#define PASSES_PLANNER_REORDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "passes/planner/graph.h"
#include "passes/planner/slide.h"

namespace sluice::planner {

struct Order {
  std::vector<int> nodes;
  int64_t peak = 0;  // The most live bytes, with each result laid over what its node consumes.
};

// `slides` has one for each node, or is empty if results lie over nothing.
Order OwnOrder(const Graph& graph, std::span<const Slide> slides = {});

// The program's own order, unless a beam search finds one with a lower peak.
Order LowPeakOrder(const Graph& graph, std::span<const Slide> slides = {});

// Puts the ops in that order, each buffer's definition just before its first use, and drops every
// `free`. The graph is of no use afterwards.
void Reorder(Function& function, const Graph& graph, const Order& order);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_REORDER_H_
