// Places the tensors in one block, laying results over the operands that their nodes consume.

#ifndef PASSES_PLANNER_ARRANGE_H_
#define PASSES_PLANNER_ARRANGE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/ir.h"
#include "passes/planner/slide.h"

namespace sluice::planner {

// Tensors are listed in the order in which their lives start.
struct Lifetime {
  ValueId id = -1;
  int64_t bytes = 0;
  int64_t align = 1;
  std::vector<Overlay> overlays;     // Over the operands that end where it is computed.
  bool has_bands = false;            // So it can slide over those, and not only take their place.
  std::vector<ValueId> freed_after;  // The tensors that end before the next starts.
};

enum class Sweep : uint8_t { kWhole, kForward, kBackward };

struct Placement {
  int64_t offset = 0;
  Sweep sweep = Sweep::kWhole;
};

// Among those that fit, the search prefers the one with the fewest sliding results.
struct Arrangement {
  std::vector<Placement> placements;  // In the order of the tensors.
  int64_t height = 0;
};

std::optional<Arrangement> ArrangeWithin(const std::vector<Lifetime>& tensors, int64_t height);

// The lowest that it finds from `peak` up, if that is lower than `to_beat`.
std::optional<Arrangement> ArrangeLowest(const std::vector<Lifetime>& tensors, int64_t peak,
                                         int64_t to_beat);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_ARRANGE_H_
