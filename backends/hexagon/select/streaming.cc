#include "backends/hexagon/select/streaming.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "backends/hexagon/kernels/constants.h"
#include "core/ir/integers.h"
#include "core/ir/shares.h"
#include "core/ir/views.h"
#include "core/target/cache.h"

namespace sluice::hexagon {
namespace {

// The fraction at which cycles count if they are expected to be hidden, in case they are not.
constexpr double kHiddenWeight = 0.125;
// The cache must hold a few tensors at once.
constexpr int64_t kCachedTensors = 4;

double LoadCycles(double bytes, const Memory& memory) {
  return bytes / (memory.engine != nullptr ? memory.engine->bytes_per_cycle : kVectorBytes);
}

// With `chunks` in each tile, and `versions` of each tile. With no chunks, constants stay outside.
// The cycles are summed over the threads, which all wait while their engines share the bandwidth.
double TiledCycles(const Traffic& t, int64_t chunks, int64_t versions, const Memory& memory) {
  const double passes = chunks == 0 ? 1 : DivideUp(t.chunks, chunks);
  const double all_constants = static_cast<double>(t.chunks) * t.chunk_bytes;
  const double constants = static_cast<double>(chunks) * t.chunk_bytes;
  // Threads share constants that come at once. Other tiles are each thread's own.
  const double threads = memory.threads;
  const double left =
      (memory.room - constants * (passes > 1 ? versions * threads : 1)) / threads - kVectorBytes;
  if (chunks > 0 && left < 0) return std::numeric_limits<double>::infinity();

  double core = t.compute + (passes - 1) * t.staging;
  double copies = chunks == 0 ? 0 : passes;
  double bytes = chunks == 0 ? 0 : all_constants;
  double tiles = passes;
  if (chunks == 0) core += threads * all_constants * memory.miss_cycles;
  if (!memory.caches_tensors) {
    const double band = (t.input_bytes + t.output_bytes / passes) / t.bands;
    const double bands = std::floor((left / versions - t.halo_bytes) / band);
    if (bands >= 1) {
      tiles *= std::ceil(t.bands / bands);
      copies += 2 * tiles;
      bytes += passes * t.input_bytes + t.output_bytes;
    } else if (chunks > 0) {  // With no room for a band, the tensors come through the cache.
      core += (t.input_bytes + t.output_bytes) * memory.miss_cycles;
    }
  }
  core += tiles * t.call + copies * memory.engine->issue_cycles;
  const double engine =
      copies * memory.engine->descriptor_cycles + threads * LoadCycles(bytes, memory);
  // The first constants arrive beside the layer before, if it leaves them room.
  const double load = threads * LoadCycles(constants, memory);
  const double first = constants * 3 <= memory.room ? 0 : load;
  if (versions > 1) return std::max(core, engine) + first;
  // The half of a copy's issue that is its wait runs beside the engine.
  return core - copies * memory.engine->issue_cycles / 2 + engine - load + first;
}

// If the layer takes all the threads.
double PenaltyOnAllThreads(const Traffic& traffic, const Memory& memory) {
  const double constants = static_cast<double>(traffic.chunks) * traffic.chunk_bytes;
  if (memory.engine == nullptr ||
      3 * constants + traffic.input_bytes + traffic.output_bytes <= memory.room) {
    return 0;
  }
  double least = TiledCycles(traffic, 0, 2, memory);
  for (int64_t chunks = traffic.chunks;; chunks = DivideUp(chunks, 2)) {
    least = std::min(
        {least, TiledCycles(traffic, chunks, 1, memory), TiledCycles(traffic, chunks, 2, memory)});
    if (chunks == 1) break;
  }
  const double one_tile = traffic.compute + traffic.call + memory.engine->issue_cycles;
  return std::max(least - std::max(one_tile, memory.threads * LoadCycles(constants, memory)), 0.0) /
         memory.threads;
}

}  // namespace

Memory MemoryOf(const Module& module, const PassContext& context) {
  const Target& target = context.target;
  Memory memory = {.room = context.FastPoolBudget(),
                   .threads = context.Threads(),
                   .fork_cycles = static_cast<double>(target.fork_cycles)};
  if (!target.Streams()) return memory;
  memory.engine = target.dma_engines.data();
  const Cache cache = CacheOf(target).value_or(Cache());
  memory.miss_cycles = static_cast<double>(cache.miss_cycles) / cache.line_bytes;
  const int64_t most = cache.bytes / kCachedTensors;
  memory.caches_tensors = std::ranges::all_of(module.function.body.ops, [&](const Op& op) {
    if (op.kind != OpKind::kAlloc) return true;
    const Expr bytes = BufferBytes(module.function.TypeOf(op.results[0]));
    return bytes.IsConstant() && bytes.constant() <= most;
  });
  return memory;
}

double SharedCycles(double cycles, std::span<const int64_t> axes, std::span<const int64_t> granules,
                    const Memory& memory) {
  const std::vector<Share> shares = SharesOf(axes, granules, memory.threads);
  return shares.empty() ? cycles
                        : std::min(cycles, cycles * shares[0].fraction + memory.fork_cycles);
}

double SharedCycles(const Traffic& traffic, const Memory& memory) {
  const std::array axes = {traffic.bands, traffic.chunks};
  double least = traffic.compute;
  for (const Share& share : SharesOf(axes, std::array<int64_t, 2>{1, 1}, memory.threads)) {
    // Tasks that share the chunks each stage the same input.
    const double staged = static_cast<double>(share.points[0]) / static_cast<double>(traffic.bands);
    least = std::min(least, (traffic.compute - traffic.staging) * share.fraction +
                                traffic.staging * staged + memory.fork_cycles);
  }
  return least;
}

double CapacityPenalty(const Traffic& traffic, const Memory& memory) {
  double least = PenaltyOnAllThreads(traffic, memory);
  // Fewer threads leave each more room.
  for (Memory fewer = memory; least > 0 && (fewer.threads /= 2) > 0;) {
    least = std::min(least, SharedCycles(traffic, fewer) - SharedCycles(traffic, memory) +
                                PenaltyOnAllThreads(traffic, fewer));
  }
  return least;
}

double LayerCost(const Traffic& traffic, const Memory& memory) {
  const double load = LoadCycles(traffic.chunk_bytes, memory);
  const double compute = SharedCycles(traffic, memory);
  // Compute is weighted a little above the capacity penalty, since the estimates are optimistic for
  // the blocks that lower that penalty.
  return std::max(compute, load * traffic.chunks) + kHiddenWeight * (compute + load) +
         CapacityPenalty(traffic, memory);
}

}  // namespace sluice::hexagon
