// Finds a place for each op that keeps every dependence and every pin.
//
// An op's time is one number, stage * clusters + cluster, so dependences are difference
// constraints. Ops start as late as they can, and moving one earlier propagates to what it depends
// on.

#ifndef PASSES_SCHEDULE_PLACER_H_
#define PASSES_SCHEDULE_PLACER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/analysis/dependences.h"
#include "core/analysis/schedule.h"
#include "core/ir/ir.h"

namespace sluice {

class Placer {
 public:
  // Pins are read from `ops`, and are within `stages`.
  Placer(const std::vector<Op>& ops, const std::vector<Dependence>& dependences, int64_t stages);

  // Puts each op in the last stage that it can have, and those marked `first` at the start of their
  // step. Gives a dependence that the pins break, if there is one.
  std::optional<Dependence> PlaceLate(const std::vector<bool>& first);

  // Moves `op` `lead` stages ahead of `users` and keeps it there, or changes nothing and returns
  // false.
  bool TryLead(int32_t op, std::span<const int32_t> users, int64_t lead);

  Schedule schedule() const;

 private:
  // `op` is at most `slack` after the op that holds this.
  struct Bound {
    int32_t op;
    int64_t slack;
  };
  struct Slot {
    int64_t earliest = 0;
    int64_t latest = 0;
    std::optional<int64_t> cluster;
    int64_t time = 0;
    std::vector<Bound> before;
  };

  int64_t Slack(const Dependence& dependence) const;
  int64_t AtOrAfter(const Slot& slot, int64_t time) const;
  int64_t AtOrBefore(const Slot& slot, int64_t time) const;
  // Restores the bounds of `moved`, logging old times. False if an op would be too early.
  bool Propagate(std::span<const int32_t> moved, std::vector<std::pair<int32_t, int64_t>>& log);

  const std::vector<Dependence>& dependences_;
  int64_t main_cluster_ = 1;
  int64_t clusters_ = 0;
  std::vector<Slot> slots_;
  int64_t steps_ = 0;
};

}  // namespace sluice

#endif  // PASSES_SCHEDULE_PLACER_H_
