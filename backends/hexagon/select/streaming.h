// Predicts how the planner will tile a layer, so that kernels and blocks can be chosen to suit the
// size of the fast pool.

#ifndef BACKENDS_HEXAGON_SELECT_STREAMING_H_
#define BACKENDS_HEXAGON_SELECT_STREAMING_H_

#include <cstdint>
#include <span>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/target/target.h"

namespace sluice::hexagon {

inline constexpr int64_t kL1Bytes = 16384;

// Where a program's operands can be.
struct Memory {
  const DmaEngine* engine = nullptr;  // Null if the target does not stream.
  int64_t room = 0;                   // In the fast pool.
  double miss_cycles = 0;             // For each byte that is not in the cache.
  // Every tensor is so small that the cache can hold it, and weights can have the fast pool.
  bool caches_tensors = false;
  int64_t threads = 1;
  double fork_cycles = 0;

  // What a kernel can count on keeping in its thread's share of L1.
  int64_t L1Room() const { return kL1Bytes * 3 / 4 / threads; }
};

Memory MemoryOf(const Module& module, const PassContext& context);

// How long `cycles` of work take if threads share them wherever that pays. The work is a box, which
// can be cut at multiples of the granules.
double SharedCycles(double cycles, std::span<const int64_t> axes, std::span<const int64_t> granules,
                    const Memory& memory);

// A layer whose constants can be cut only into `chunks`, and its tensors only into `bands`.
struct Traffic {
  double compute = 0;  // Cycles, if it is one tile.
  double call = 0;     // What each tile adds.
  double staging = 0;  // The part of those that each pass over the input takes.
  int64_t chunks = 1;
  int64_t chunk_bytes = 0;
  int64_t bands = 1;
  int64_t input_bytes = 0;   // Every chunk needs all of them.
  int64_t halo_bytes = 0;    // What a tile needs of them beyond its bands' share.
  int64_t output_bytes = 0;  // Each chunk has its share.
};

// Likewise, of its compute.
double SharedCycles(const Traffic& traffic, const Memory& memory);

// The cycles that the layer loses because the fast pool is no larger.
double CapacityPenalty(const Traffic& traffic, const Memory& memory);

// In cycles, for comparing ways to run a layer. It includes CapacityPenalty.
double LayerCost(const Traffic& traffic, const Memory& memory);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_STREAMING_H_
