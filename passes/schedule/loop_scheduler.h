// Schedules for one loop, at whatever depth is asked for.

#ifndef PASSES_SCHEDULE_LOOP_SCHEDULER_H_
#define PASSES_SCHEDULE_LOOP_SCHEDULER_H_

#include <cstdint>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "core/analysis/cost.h"
#include "core/analysis/dependences.h"
#include "core/analysis/schedule.h"
#include "core/ir/ir.h"

namespace sluice {

class LoopScheduler {
 public:
  struct Proposal {
    Schedule schedule;
    std::vector<int32_t> held_back;  // Async ops that a dependence keeps from overlapping anything.
    bool overlaps = false;
  };

  // The loops inside `loop` are scheduled already. Each iteration may have its own `locals`.
  LoopScheduler(const Module& module, const Op& loop, std::set<ValueId> locals,
                const Surroundings& surroundings, const CostModel& costs);

  const std::vector<bool>& async() const { return async_; }
  // The most async ops of one iteration that each need what the one before brings.
  int64_t longest_chain() const { return longest_chain_; }

  // The fewest with which the pins are legal; 2 if no number will do.
  int64_t FewestStages();

  // Fails if the loop's pins are illegal.
  absl::StatusOr<Proposal> Propose(int64_t stages);

 private:
  bool IsLoad(size_t op) const { return async_[op] && !users_[op].empty(); }
  void PlaceLifetimes(Schedule& schedule) const;
  void DropEmptyStages(Schedule& schedule) const;

  const Module& module_;
  const Op& loop_;
  const std::vector<Op>& ops_;
  const Surroundings& surroundings_;
  std::set<ValueId> locals_;
  std::vector<bool> async_;
  std::vector<std::vector<int32_t>> users_;  // Of what each op writes, in the same iteration.
  std::vector<int64_t> chain_;               // The loads from each op on, itself included.
  int64_t longest_chain_ = 0;
  std::vector<Dependence> dependences_;
  int64_t analysed_stages_ = 1;
};

}  // namespace sluice

#endif  // PASSES_SCHEDULE_LOOP_SCHEDULER_H_
