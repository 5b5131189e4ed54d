// What the simulator and the part of the harness that lends threads share.

#ifndef BACKENDS_HEXAGON_SIM_LENDER_H_
#define BACKENDS_HEXAGON_SIM_LENDER_H_

#include <stdint.h>

#include "backends/hexagon/sim/harness.h"

namespace sluice::hexagon::sim {

inline constexpr uint32_t kMaxWorkers = 64;

enum class ThreadEvent : uint32_t { kFork, kBeginTask, kEndTask, kJoin };

// One for each thread. The first is the caller's.
struct Worker {
  ThreadEvent event;  // The machine model watches for stores here.
  uint32_t stack_top;
  // The rest is for real threads, but the first.
  Mailbox mailbox;
  uint32_t busy;  // A futex: the caller sets it, and the worker clears it.
};

struct Lender {
  uint32_t threads;
  uint32_t real;
  uint32_t shuffle;  // The state of a generator that orders the threads' turns, or 0.
  uint32_t loan;     // The address for the library's NAME_threads.
  // The fork that is being served.
  uint32_t task;
  uint32_t argument;
  uint32_t count;
  uint32_t turns[kMaxWorkers];
  Worker workers[kMaxWorkers];
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_LENDER_H_
