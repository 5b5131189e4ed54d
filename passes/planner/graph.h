// A function's top level, with its time loops open, as the steps that it takes and the buffers that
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
struct Step {
  const Op* op = nullptr;
  int64_t position = 0;          // Among the top-level ops.
  std::vector<ValueId> buffers;  // Each once.
  std::vector<int> after;        // The steps that must come first.
  double runs = 1;               // More in a time loop.
};

// The steps [first, end).
struct Span {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool Has(int step) const { return first <= step && step < end; }
  auto operator<=>(const Span&) const = default;
};

struct Graph {
  std::vector<Buffer> buffers;  // Indexed by ValueId.
  std::vector<Step> steps;

  std::span<const Step> StepsOf(Span span) const {
    return std::span(steps).subspan(span.first, span.size());
  }
  // Those that the steps touch, each once.
  std::vector<ValueId> BuffersOf(Span span) const;
};

bool IsStep(const Op& op);

// The result points into `module`.
Graph ReadGraph(const Module& module, const PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_GRAPH_H_
