// Estimates of time and memory, from the target's costs and the `cycles` of calls.

#ifndef CORE_ANALYSIS_COST_H_
#define CORE_ANALYSIS_COST_H_

#include <cstdint>
#include <map>
#include <vector>

#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {

// Towards the fast pool, away from it, or within one pool.
enum class Direction : uint8_t { kIn, kOut, kAcross };

// In cycles, which may be more than an integer holds.
struct Cost {
  double core = 0;
  double engine = 0;
};

// Bytes in each of the target's pools.
using PoolBytes = std::vector<int64_t>;

class CostModel {
 public:
  CostModel(const Module& module, const Target& target, int64_t threads);

  // Where the buffer is, or is likely to be put, as an index into the target's pools.
  size_t PoolOf(ValueId buffer) const;
  Direction DirectionOf(const Op& copy) const;
  bool HasEngine() const { return !target_.dma_engines.empty(); }
  bool EngineCanMake(const Op& copy) const;
  // The most that it moves.
  int64_t BytesOf(const Op& copy) const;
  // Whether the core would move its bytes in the time that the engine takes over a descriptor.
  bool IsTiny(const Op& copy) const;
  // Whether the core pays extra to reach one of its pools, so that even a tiny copy needs the
  // engine.
  bool IsSlowForCore(const Op& copy) const;

  // How many runs of the op's regions go on at once, each with buffers of its own.
  int64_t ConcurrentRuns(const Op& op) const;

  // Of one run, with every copy that the engine can make on the engine.
  Cost CostOf(const Op& op) const;
  Cost CostOf(const Region& region) const;

  // With the padding that its pool adds.
  int64_t BytesOf(ValueId buffer) const;
  // What the buffers allocated inside `op` take at their peak.
  PoolBytes PeakInside(const Op& op) const;
  // For each op of the region, what the region's own buffers take while it runs.
  std::vector<PoolBytes> LiveBytes(const Region& region) const;
  // What is left of each pool for buffers, if passes may fill `fast_budget` of the fast one.
  PoolBytes Capacity(int64_t fast_budget) const;

 private:
  const Module& module_;
  const Target& target_;
  std::map<ValueId, int64_t> tasks_;  // Of each parallel loop, by its index.
  int64_t most_tasks_ = 1;
  std::vector<size_t> likely_pools_;  // By buffer, for those that name none.
};

}  // namespace sluice

#endif  // CORE_ANALYSIS_COST_H_
