// The timing model: its threads, what they share, and the time of a parallel region.
//
// The threads of a region are simulated one after another, each from the time of the fork. Thread 0
// is the caller's, and goes on when the slowest has ended. That one's counters are the region's, so
// that cycles are still the sum of their causes.

#ifndef BACKENDS_HEXAGON_SIM_MACHINE_H_
#define BACKENDS_HEXAGON_SIM_MACHINE_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "backends/hexagon/sim/bus.h"
#include "backends/hexagon/sim/caches.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/memory.h"
#include "backends/hexagon/sim/thread.h"
#include "core/pass/run_counters.h"

namespace sluice::hexagon::sim {

class Machine {
 public:
  Machine(const Job& job, uintptr_t host_base);

  Thread& thread(uint32_t index) { return threads_[index]; }
  Memory& memory() { return memory_; }

  void Fork();
  // With real threads, each may call this, and use its own Thread, while the others run.
  void EndTask(uint32_t thread);
  void Join();

  Outcome Finish();

 private:
  struct Shared {
    SharedCaches caches;
    Bus bus;
  };

  // Adds a thread's counters to the outcome: all, or only those of its engine's work.
  void Collect(Thread& thread, bool all);

  CoreModel core_;
  ThreadModel model_;
  Memory memory_;
  std::deque<Shared> shared_;  // One, or one for each real thread.
  std::deque<Thread> threads_;
  RunCounters before_region_;  // The fork, and the stalls before it. They hold up its first layer.
  Outcome outcome_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_MACHINE_H_
