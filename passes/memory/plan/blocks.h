// Groups buffers into blocks, each of which gets one pool and one offset: a buffer alone, buffers
// that are tied, or constants with the same bytes.

#ifndef PASSES_MEMORY_PLAN_BLOCKS_H_
#define PASSES_MEMORY_PLAN_BLOCKS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/pass/packing.h"
#include "core/target/target.h"
#include "passes/memory/plan/allocations.h"
#include "passes/memory/plan/pool_candidates.h"

namespace sluice::memory {

struct Member {
  const Allocation* allocation = nullptr;
  int64_t offset = 0;  // In the block.
};

struct Block {
  std::vector<Member> members;
  std::vector<PoolCandidate> candidates;  // The cheapest first.
  pack::Buffer shape;                     // Before its pool's alignment.

  const Op* ParallelLoop() const { return members.front().allocation->parallel_loop; }
  bool IsConstant() const { return members.front().allocation->contents.has_value(); }
};

// The result points into `allocations`.
absl::StatusOr<std::vector<Block>> FormBlocks(const Module& module, const Target& target,
                                              const std::vector<Allocation>& allocations);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_BLOCKS_H_
