// The offsets of the blocks that were given to one pool.

#ifndef PASSES_MEMORY_PLAN_POOL_PLAN_H_
#define PASSES_MEMORY_PLAN_POOL_PLAN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/pass/packing.h"
#include "core/target/target.h"
#include "passes/memory/pack/solve.h"
#include "passes/memory/plan/blocks.h"

namespace sluice::memory {

struct Packer {
  std::string name;
  pack::Algorithm algorithm;
  int64_t steps = 0;  // To spend on a workspace whether it fits or not.
};

// A pool's workspace, or its constants.
struct Area {
  std::vector<const Block*> blocks;
  pack::Packing packing;
};

struct PoolPlan {
  Area workspace;
  Area constants;
  int64_t counted_constant_bytes = 0;  // Those that count towards the pool's size.

  int64_t Bytes() const { return workspace.packing.height + counted_constant_bytes; }
};

// If the plan is larger than the pool, a pool of that size would do.
absl::StatusOr<PoolPlan> PlanPool(const Pool& pool, const std::vector<const Block*>& blocks,
                                  const Packer& packer);

// Gives the area's buffers their pool and their offsets.
void Record(const Area& area, const Pool& pool, Function& function);

// A DoesNotFit error that lists what is live at the peak.
absl::Status OverflowError(const Module& module, const Pool& pool, const PoolPlan& plan);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_POOL_PLAN_H_
