#include "passes/pipeline/task_loads.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/pipeline/marks.h"

namespace sluice {

double IdleTime(const Op& work, const CostModel& costs, int64_t tasks) {
  Cost cost = costs.CostOf(work);
  // A loop's own copies queue behind any that start before it, so only its first iteration's spare
  // time can be used.
  if (work.kind == OpKind::kFor && cost.engine > 0) cost = costs.CostOf(work.regions[0]);
  return std::max(0.0, cost.core - cost.engine * static_cast<double>(tasks));
}

std::optional<TaskLoader> TaskLoader::For(Op& op, const CostModel& costs) {
  if (op.kind != OpKind::kParallel || !op.scalars[0].IsConstant() || !TripCount(op).IsConstant() ||
      TripCount(op).Is(0)) {
    return std::nullopt;
  }
  TaskLoader loader(op);
  const std::vector<Op>& body = op.regions[0].ops;
  for (size_t i = 0; i < body.size(); ++i) {
    if (!IsWork(body[i]) || Contains(body[i], OpKind::kParallel)) continue;
    const double idle = IdleTime(body[i], costs, costs.ConcurrentRuns(op));
    if (idle <= loader.idle_) continue;
    loader.position_ = i;
    loader.idle_ = idle;
  }
  return loader.idle_ > 0 ? std::optional(loader) : std::nullopt;
}

void TaskLoader::Add(Op copy, int64_t queue) {
  Region& body = loop_->regions[0];
  const Location location = copy.location;
  const int64_t trips = TripCount(*loop_).constant();
  const Expr turn = loop_->scalars[0] + Expr(trips - 1 - loads_++ % trips) * LoopStep(*loop_);
  Op load = MakeCopy(copy.views[0], copy.views[1], location);
  load.attributes = std::move(copy.attributes);
  MakeAsync(load, queue);
  Op guard = MakeIf(Equal(Expr::Value(body.args[0]), turn), {std::move(load)}, {}, location);
  guard.attributes.Set(attr::kGuard, int64_t{1});
  body.ops.insert(body.ops.begin() + static_cast<ptrdiff_t>(position_),
                  {std::move(guard), MakeCommit(queue, location)});
  position_ += 2;
}

std::vector<std::optional<Op>> CutCopy(const Op& copy, std::span<const double> weights,
                                       const Function& function) {
  std::vector<std::optional<Op>> parts(weights.size());
  const std::vector<Expr> extents = LayoutOf(function, copy.views[0]).extents;
  const auto outer = std::ranges::find_if(extents, [](const Expr& e) { return !e.Is(1); });
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (outer == extents.end() || !outer->IsConstant() || outer->constant() <= 0 || total == 0) {
    parts[std::ranges::max_element(weights) - weights.begin()] = copy;
    return parts;
  }
  std::vector<Subscript> subscripts;
  for (const Expr& extent : extents) subscripts.push_back({.extent = extent});
  const auto rows = static_cast<double>(outer->constant());
  double weight = 0;
  int64_t first = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    weight += weights[i];
    const int64_t end = std::llround(rows * (weight / total));
    if (end == first) continue;
    subscripts[outer - extents.begin()] = {first, end - first};
    for (View& view : parts[i].emplace(copy).views) view = SubView(view, subscripts);
    first = end;
  }
  return parts;
}

}  // namespace sluice
