// The pools that a buffer may live in, and what each would cost.

#ifndef PASSES_MEMORY_PLAN_POOL_CANDIDATES_H_
#define PASSES_MEMORY_PLAN_POOL_CANDIDATES_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/target/target.h"
#include "passes/memory/plan/allocations.h"

namespace sluice::memory {

struct PoolCandidate {
  int pool = 0;       // An index into Target::pools.
  double cycles = 0;  // What the core would spend on the buffer there.
};

// The pools that the buffer's type or `pools`, its kernels and the access rights allow, in the
// target's order. If there are none, the error says what rules each out.
absl::StatusOr<std::vector<PoolCandidate>> CandidatePools(const Module& module,
                                                          const Target& target,
                                                          const Allocation& allocation);

// Once every buffer has a pool: either the core or the DMA engine must reach both ends of each
// copy.
absl::Status CheckCopiesArePossible(const Module& module, const Target& target);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_POOL_CANDIDATES_H_
