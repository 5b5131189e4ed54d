#include "passes/pipeline/step_plan.h"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"

namespace sluice {
namespace {

using Item = StepPlan::Item;

// A stage, and how many of the step's ops have run.
using Time = std::pair<int64_t, size_t>;

// The earliest time at which the next value of each carried scalar is known.
std::map<ValueId, Time> YieldTimes(const Op& loop, const Schedule& schedule,
                                   const std::vector<size_t>& order) {
  const Region& body = loop.regions[0];
  std::map<ValueId, Time> ready;  // For the iteration that reads the scalar.
  for (size_t n = 0; n < order.size(); ++n) {
    for (const ValueId result : body.ops[order[n]].results) {
      ready[result] = {schedule[order[n]].stage, n + 1};
    }
  }
  const auto time_of = [&](const Expr& expr) {
    Time time;
    ForEachValue(expr, [&](ValueId scalar) { time = std::max(time, ready[scalar]); });
    return time;
  };
  std::map<ValueId, Time> yields;
  for (bool changed = !body.yields.empty(); std::exchange(changed, false);) {
    for (const Op& op : body.ops) {
      if (op.kind == OpKind::kLet) ready[op.results[0]] = time_of(op.scalars[0]);
    }
    for (size_t i = 0; i < body.yields.size(); ++i) {
      const ValueId carried = CarriedValues(loop)[i];
      const Time time = yields[carried] = time_of(body.yields[i]);
      const Time previous = std::max(Time(), Time(time.first - 1, time.second));
      changed |= std::exchange(ready[carried], previous) != previous;
    }
  }
  return yields;
}

class StepPlanner {
 public:
  explicit StepPlanner(const Op& loop) : ops_(loop.regions[0].ops) {
    for (size_t i = 0; i < ops_.size(); ++i) {
      if (ops_[i].kind == OpKind::kLet) lets_[ops_[i].results[0]] = i;
    }
  }

  // Appends the item, after the `let`s that it needs and its stage has not computed yet.
  void Append(Item item, std::vector<Item>& items) {
    std::set<size_t> needed;
    std::vector<const Op*> open = {&item.op};
    while (!open.empty()) {
      const Op* user = open.back();
      open.pop_back();
      ForEachScalarUse(*user, [&](ValueId scalar) {
        const auto let = lets_.find(scalar);
        if (let == lets_.end() || !computed_.emplace(item.stage, scalar).second) return;
        needed.insert(let->second);
        open.push_back(&ops_[let->second]);
      });
    }
    for (const size_t let : needed) items.push_back({ops_[let], item.stage});
    items.push_back(std::move(item));
  }

 private:
  const std::vector<Op>& ops_;
  std::map<ValueId, size_t> lets_;
  std::set<std::pair<int64_t, ValueId>> computed_;
};

void FindRegisters(const Op& loop, StepPlan& plan) {
  for (const Item& item : plan.items) {
    if (item.op.kind == OpKind::kLet && !item.is_yield) continue;
    for (const ValueId result : item.op.results) plan.registers[result].stage = item.stage;
  }
  const std::span<const ValueId> carried = CarriedValues(loop);
  for (size_t i = 0; i < carried.size(); ++i) {
    StepPlan::Register& next = plan.registers[carried[i]];
    next = {.stage = next.stage,
            .age = 1,
            .initial = loop.scalars[kLoopBounds + i],
            .is_carried = true};
  }
  for (const Item& item : plan.items) {
    ForEachScalarUse(item.op, [&](ValueId scalar) {
      const auto found = plan.registers.find(scalar);
      if (found == plan.registers.end()) return;
      found->second.age = std::max(found->second.age, plan.AgeAt(scalar, item.stage));
    });
  }
}

}  // namespace

StepPlan PlanStep(const Op& loop, const Schedule& schedule, const std::vector<int64_t>& queues) {
  const Region& body = loop.regions[0];
  std::vector<size_t> order;
  for (size_t i = 0; i < body.ops.size(); ++i) {
    if (!StartsOrEndsBuffer(body.ops[i]) && body.ops[i].kind != OpKind::kLet) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](size_t op) { return schedule[op].cluster; });

  // At one point of the step, a later stage's yield comes first: an earlier stage may read it.
  const std::map<ValueId, Time> times = YieldTimes(loop, schedule, order);
  std::set<std::tuple<size_t, int64_t, size_t>> yields;
  for (size_t i = 0; i < body.yields.size(); ++i) {
    const auto& [stage, after] = times.at(CarriedValues(loop)[i]);
    yields.emplace(after, -stage, i);
  }

  StepPlan plan;
  StepPlanner planner(loop);
  for (size_t n = 0;; ++n) {
    while (!yields.empty() && std::get<0>(*yields.begin()) == n) {
      const auto [after, negated_stage, i] = yields.extract(yields.begin()).value();
      planner.Append(
          {MakeLet(CarriedValues(loop)[i], body.yields[i], loop.location), -negated_stage, true},
          plan.items);
    }
    if (n == order.size()) break;
    const size_t op = order[n];
    const int64_t stage = schedule[op].stage;
    plan.stages = std::max(plan.stages, stage + 1);
    planner.Append({body.ops[op], stage}, plan.items);
    const bool group_goes_on = n + 1 < order.size() && queues[order[n + 1]] == queues[op] &&
                               schedule[order[n + 1]].stage == stage;
    if (queues[op] >= 0 && !group_goes_on) {
      plan.items.push_back({MakeCommit(queues[op], body.ops[op].location), stage});
    }
  }
  FindRegisters(loop, plan);
  return plan;
}

}  // namespace sluice
