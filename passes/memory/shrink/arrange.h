// Places the tensors in one block, laying results over the operands that their steps consume.

#ifndef PASSES_MEMORY_SHRINK_ARRANGE_H_
#define PASSES_MEMORY_SHRINK_ARRANGE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "passes/memory/shrink/bands.h"
#include "passes/memory/shrink/reorder.h"
#include "passes/memory/shrink/steps.h"

namespace sluice::memory {

struct Arrangement {
  std::vector<int64_t> offsets;  // By tensor.
  std::vector<Sweep> sweeps;     // By step.
  int64_t height = 0;
};

// The lowest arrangement that it finds, with few steps cut into bands. Nothing if it finds none
// lower than `to_beat`.
std::optional<Arrangement> Arrange(const Program& program, const Order& order, int64_t to_beat);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_SHRINK_ARRANGE_H_
