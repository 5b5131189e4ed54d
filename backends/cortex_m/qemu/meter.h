// The timing model of docs/cortex-m.md. It prices a block of instructions once, when QEMU
// translates it, and adds that price up each time the block runs.

#ifndef BACKENDS_CORTEX_M_QEMU_METER_H_
#define BACKENDS_CORTEX_M_QEMU_METER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cortex_m/qemu/decode.h"
#include "backends/cortex_m/qemu/timing.h"
#include "backends/sim/timeline.h"
#include "core/pass/run_counters.h"

namespace sluice::cortex_m {

// Instructions that run one after another, in one layer.
struct Block {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::optional<int32_t> layer;  // That starts here.
  Instruction first;             // Its cost depends on what ran before the block.
  RunCounters rest;
  std::optional<Instruction> last;  // Apart from a loop's end, which the next one does not see.
  bool ends_loop = false;
};

class Meter {
 public:
  explicit Meter(const TimingJob& job);

  // Extends `block` by an instruction of `bytes` bytes.
  void Append(const Instruction& instruction, uint32_t bytes, Block& block) const;

  // `block` must last until the next has run.
  void Run(const Block& block);
  // A load or store of the block that is running.
  void Access(uint32_t address, uint32_t bytes);

  Timing Finish();

 private:
  void Charge(const Instruction& before, const Instruction& instruction, RunCounters& to) const;
  void EndSpan();

  CoreModel core_;
  std::vector<Extent> displaced_;
  bool trace_;
  Timing timing_;
  int32_t layer_ = sim::kNoLayer;
  const Block* previous_ = nullptr;
  Instruction before_;
  RunCounters span_;  // Since the layer last changed.
  uint64_t span_begin_ = 0;
};

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_QEMU_METER_H_
