// A function's top level, with its time loops open, as a graph of nodes and the buffers that
// they touch.

#ifndef PASSES_PLANNER_GRAPH_H_
#define PASSES_PLANNER_GRAPH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/planner/buffers.h"

namespace sluice::planner {

// A top-level op other than `alloc`, `constant` and `free`.
struct Node {
  const Op* op = nullptr;
  int64_t position = 0;          // Among the top-level ops.
  std::vector<ValueId> buffers;  // Each once.
  std::vector<int> after;        // The nodes that must come first.
  double runs = 1;               // More in a time loop.
};

// The nodes [first, end).
struct Span {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool Has(int node) const { return first <= node && node < end; }
  auto operator<=>(const Span&) const = default;
};

struct Graph {
  std::vector<Buffer> buffers;  // Indexed by ValueId.
  std::vector<Node> nodes;

  std::span<const Node> NodesOf(Span span) const {
    return std::span(nodes).subspan(span.first, span.size());
  }
  // Those that the nodes touch, each once.
  std::vector<ValueId> BuffersOf(Span span) const;
};

// The result points into `module`.
Graph ReadGraph(const Module& module, const PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_GRAPH_H_
