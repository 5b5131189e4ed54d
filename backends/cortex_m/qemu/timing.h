// What the runner hands to the timing model inside QEMU, and gets back.

#ifndef BACKENDS_CORTEX_M_QEMU_TIMING_H_
#define BACKENDS_CORTEX_M_QEMU_TIMING_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "backends/sim/timeline.h"
#include "core/pass/run_counters.h"

namespace sluice::cortex_m {

// In the run's working folder.
inline constexpr char kTimingJobFile[] = "timing_job";
inline constexpr char kTimingFile[] = "timing";

// The two tables of costs in docs/cortex-m.md.
enum class CoreModel : uint8_t { kM4, kM55 };

struct Extent {
  uint32_t begin;
  uint32_t bytes;
};

struct TimingJob {
  CoreModel core = CoreModel::kM4;
  uint32_t start = 0;  // The clock runs from the instruction here,
  uint32_t stop = 0;   // up to the one here.
  std::vector<sim::LayerMark> marks;
  // Tensors and pools that the runner put off a word boundary, to test the library. They are timed
  // as if they started on one, as an application's would.
  std::vector<Extent> displaced;
  bool trace = false;
  sim::CodeRange guest_printf;      // It costs nothing.
  std::optional<uint32_t> watched;  // A byte whose writer is wanted.

  auto Fields() {
    return std::tie(core, start, stop, marks, displaced, trace, guest_printf, watched);
  }
};

// A vector access that QEMU allows, and on which a chip would fault.
struct MisalignedVector {
  uint32_t pc;
  uint32_t address;
  uint32_t lane_bytes;
};

struct Timing {
  std::vector<RunCounters> layers;  // As sim::CountersFor lays them out.
  std::vector<sim::Span> timeline;
  std::optional<MisalignedVector> misaligned;  // The first.
  std::optional<uint32_t> writer;              // The first instruction that wrote the watched byte.

  auto Fields() { return std::tie(layers, timeline, misaligned, writer); }
};

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_QEMU_TIMING_H_
