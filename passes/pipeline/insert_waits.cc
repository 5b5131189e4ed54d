#include "passes/pipeline/insert_waits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/analysis/buffers.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "passes/pipeline/hazards.h"
#include "passes/pipeline/marks.h"

namespace sluice {
namespace {

constexpr int kMaxRounds = 6;

// Iterates to a fixed point, since a wait that is found late can make an earlier one needless.
// Every round ends with a safe plan.
WaitPlan PlanWaits(const Function& function) {
  const Buffers buffers(function);
  WaitPlan plan;
  for (int round = 1;; ++round) {
    const WaitPlan before = plan;
    WaitPlan needed = CoverHazards(function, buffers, plan);
    if (needed == before || round == kMaxRounds) return plan;
    plan = std::move(needed);
  }
}

// That the loop has reached its iteration number `iteration`.
Expr Reached(const Op& loop, int64_t iteration) {
  const Expr index = Expr::Value(loop.regions[0].args[0]);
  const Expr there = loop.scalars[0] + Expr(iteration) * LoopStep(loop);
  return LoopStep(loop) > 0 ? LessEqual(there, index) : LessEqual(index, there);
}

std::vector<Op> WaitsAt(const void* site, const WaitPlan& plan, const Op* loop, Location location) {
  std::vector<Op> ops;
  const auto waits = plan.find(site);
  if (waits == plan.end()) return ops;
  for (const auto& [queue, wait] : waits->second) {
    if (wait.count == kCommitFirst) ops.push_back(MakeCommit(queue, location));
    Op op = MakeWait(queue, std::max<int64_t>(wait.count, 0), location);
    ops.push_back(wait.from == 0 ? op : MakeIf(Reached(*loop, wait.from), {op}, {}, location));
  }
  return ops;
}

// `region` is still where it was when the plan was made, and so are its ops. `loop` is the
// innermost around it, if there is one.
void Insert(Region& region, const WaitPlan& plan, const Op* loop, Location end) {
  std::vector<Op> ops;
  for (Op& op : region.ops) {
    for (Region& inner : op.regions) {
      Insert(inner, plan, op.kind == OpKind::kFor ? &op : loop, op.location);
    }
    std::vector<Op> waits = WaitsAt(&op, plan, loop, op.location);
    if (op.kind == OpKind::kAbortIf && !waits.empty()) {
      ops.push_back(MakeIf(NotEqual(op.scalars[0], 0), std::move(waits), {}, op.location));
    } else {
      ops.insert(ops.end(), waits.begin(), waits.end());
    }
    op.attributes.Erase(attr::kAutoWait);
    op.attributes.Erase(attr::kGuard);
    ops.push_back(std::move(op));
  }
  for (Op& wait : WaitsAt(&region, plan, loop, end)) ops.push_back(std::move(wait));
  region.ops = std::move(ops);
}

}  // namespace

absl::Status InsertWaits(Module& module, PassContext& context) {
  Function& function = module.function;
  Insert(function.body, PlanWaits(function), nullptr, function.location);
  return absl::OkStatus();
}

}  // namespace sluice
