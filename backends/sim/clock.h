// The time of a modelled core. Every cycle is counted under one cause.

#ifndef BACKENDS_SIM_CLOCK_H_
#define BACKENDS_SIM_CLOCK_H_

#include <cstdint>

#include "core/pass/run_counters.h"

namespace sluice::sim {

class Clock {
 public:
  uint64_t now() const { return now_; }

  // Later cycles are added to these counters.
  void ChargeTo(RunCounters& account) { account_ = &account; }

  void Advance(RunCounter cause, uint64_t cycles) {
    now_ += cycles;
    account_->*cause += static_cast<int64_t>(cycles);
    account_->cycles += static_cast<int64_t>(cycles);
  }

  void WaitUntil(RunCounter cause, uint64_t time) {
    if (time > now_) Advance(cause, time - now_);
  }

  // Time that another thread's clock accounts for.
  void SkipTo(uint64_t time) { now_ = time; }

 private:
  uint64_t now_ = 0;
  RunCounters* account_ = nullptr;
};

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_CLOCK_H_
