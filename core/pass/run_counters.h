// What a runner counts. All but the time is modelled, not measured on a chip.

#ifndef CORE_PASS_RUN_COUNTERS_H_
#define CORE_PASS_RUN_COUNTERS_H_

#include <cstdint>
#include <iterator>
#include <string_view>

namespace sluice {

// `cycles` is the packets, and every other count of cycles but `dma_busy_cycles`. Of a
// parallel region, the two counts of DMA's work cover all threads, and the others the slowest.
struct RunCounters {
  int64_t packets = 0;
  int64_t cycles = 0;
  int64_t dma_stall_cycles = 0;
  int64_t cache_miss_cycles = 0;  // Of the last cache before memory.
  int64_t scalar_access_cycles = 0;
  int64_t dma_busy_cycles = 0;
  int64_t dma_bytes = 0;
  int64_t interlock_cycles = 0;
  int64_t unaligned_cycles = 0;
  int64_t slow_instruction_cycles = 0;
  int64_t reload_cycles = 0;  // A load waits for a store to the same place.
  int64_t l1_miss_cycles = 0;
  int64_t fork_cycles = 0;  // Starting and joining threads.
  int64_t nanoseconds = 0;  // Measured on this machine.
};

using RunCounter = int64_t RunCounters::*;

struct NamedRunCounter {
  std::string_view name;  // In reports.
  RunCounter counter;
};

inline constexpr NamedRunCounter kRunCounters[] = {
    {"packets", &RunCounters::packets},
    {"cycles", &RunCounters::cycles},
    {"dma_stall_cycles", &RunCounters::dma_stall_cycles},
    {"cache_miss_cycles", &RunCounters::cache_miss_cycles},
    {"scalar_access_cycles", &RunCounters::scalar_access_cycles},
    {"dma_busy_cycles", &RunCounters::dma_busy_cycles},
    {"dma_bytes", &RunCounters::dma_bytes},
    {"interlock_cycles", &RunCounters::interlock_cycles},
    {"unaligned_cycles", &RunCounters::unaligned_cycles},
    {"slow_instruction_cycles", &RunCounters::slow_instruction_cycles},
    {"reload_cycles", &RunCounters::reload_cycles},
    {"l1_miss_cycles", &RunCounters::l1_miss_cycles},
    {"fork_cycles", &RunCounters::fork_cycles},
    {"nanoseconds", &RunCounters::nanoseconds},
};
static_assert(std::size(kRunCounters) * sizeof(int64_t) == sizeof(RunCounters));

inline RunCounters& operator+=(RunCounters& sum, const RunCounters& term) {
  for (const auto& [name, counter] : kRunCounters) sum.*counter += term.*counter;
  return sum;
}

}  // namespace sluice

#endif  // CORE_PASS_RUN_COUNTERS_H_
