// What one step of a pipeline runs, in order.

#ifndef PASSES_PIPELINE_STEP_PLAN_H_
#define PASSES_PIPELINE_STEP_PLAN_H_

#include <cstdint>
#include <map>
#include <vector>

#include "core/analysis/schedule.h"
#include "core/ir/ir.h"

namespace sluice {

struct StepPlan {
  struct Item {
    Op op;
    int64_t stage = 0;
    // It is the `let` of a carried value's next value, and has that value's name.
    bool is_yield = false;
  };

  // A scalar that an item computes and others read, up to `age` steps later.
  struct Register {
    int64_t stage = 0;
    int64_t age = 0;
    Expr initial;
    bool is_carried = false;  // Its readers want it from the iteration before theirs.
  };

  // A `let` is an item of each stage that uses it. That keeps subscripts in terms of the loop's
  // index and of what was loaded, where the checker can bound them.
  std::vector<Item> items;
  std::map<ValueId, Register> registers;
  int64_t stages = 1;

  int64_t AgeAt(ValueId scalar, int64_t stage) const {
    const Register& source = registers.at(scalar);
    return stage - source.stage + (source.is_carried ? 1 : 0);
  }
};

// `schedule` is legal. `alloc`, `constant` and `free` are left out, and adjacent ops of one of
// `queues` (-1 for none) are followed by a commit.
StepPlan PlanStep(const Op& loop, const Schedule& schedule, const std::vector<int64_t>& queues);

}  // namespace sluice

#endif  // PASSES_PIPELINE_STEP_PLAN_H_
