// Has the tasks of a parallel loop make loads for the ops after it, since nothing may be in flight
// when it starts.
//
//   parallel %t = 0 to 4 {            parallel %t = 0 to 4 {
//     call @f(%x[%t], %y[%t])           if %t == 3 { copy.async q0 %weights -> %w }
//   }                           =>      commit q0
//   copy %weights -> %w                 call @f(%x[%t], %y[%t])
//                                     }

#ifndef PASSES_PIPELINE_TASK_LOADS_H_
#define PASSES_PIPELINE_TASK_LOADS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/analysis/cost.h"
#include "core/ir/ir.h"

namespace sluice {

// For how long a copy that starts just before `work` runs beside it, without holding up the copies
// in it. So many tasks do such work at once.
double IdleTime(const Op& work, const CostModel& costs, int64_t tasks);

class TaskLoader {
 public:
  // Nothing unless `op` is a parallel loop that is sure to have an iteration with work in it.
  static std::optional<TaskLoader> For(Op& op, const CostModel& costs);

  double idle() const { return idle_; }
  // One engine can use all the bandwidth, so one iteration makes the whole copy. They take turns,
  // from the last, which has the least work if the shares are uneven.
  void Add(Op copy, int64_t queue);

 private:
  explicit TaskLoader(Op& loop) : loop_(&loop) {}

  Op* loop_;
  size_t position_ = 0;  // In the body, of the work that hides the loads.
  double idle_ = 0;
  int64_t loads_ = 0;
};

// Cuts a copy into parts in about these proportions. A part may be empty; if all the weights are 0,
// the first is the whole.
std::vector<std::optional<Op>> CutCopy(const Op& copy, std::span<const double> weights,
                                       const Function& function);

}  // namespace sluice

#endif  // PASSES_PIPELINE_TASK_LOADS_H_
