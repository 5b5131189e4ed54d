// Chooses the order of the steps.

#ifndef PASSES_MEMORY_SHRINK_REORDER_H_
#define PASSES_MEMORY_SHRINK_REORDER_H_

#include <cstdint>
#include <vector>

#include "passes/memory/shrink/steps.h"

namespace sluice::memory {

struct Order {
  std::vector<int> steps;
  int64_t peak = 0;  // The most live bytes, with each result laid over what its step consumes.
};

Order OwnOrder(const Program& program);

// The program's own order, unless a beam search finds one with a lower peak.
Order LowPeakOrder(const Program& program);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_SHRINK_REORDER_H_
