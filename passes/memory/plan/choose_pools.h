// Gives each block a pool, judging room by the live bytes alone.

#ifndef PASSES_MEMORY_PLAN_CHOOSE_POOLS_H_
#define PASSES_MEMORY_PLAN_CHOOSE_POOLS_H_

#include <cstdint>
#include <vector>

#include "core/target/target.h"
#include "passes/memory/plan/blocks.h"

namespace sluice::memory {

struct PoolChoice {
  std::vector<int> pools;      // By block.
  std::vector<int64_t> peaks;  // By pool: the most live bytes, constants included.
};

// Seeks the fewest cycles with no pool's peak above its entry in `limits`. A block for which no
// pool has room goes to the last of its pools in the target's order.
PoolChoice ChoosePools(const std::vector<Block>& blocks, const Target& target,
                       const std::vector<int64_t>& limits);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_CHOOSE_POOLS_H_
