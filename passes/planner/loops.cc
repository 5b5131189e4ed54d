#include "passes/planner/loops.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/ir/build.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"

namespace sluice::planner {
namespace {

// Adds a tile for `view` and its copies, and returns the part of it that stands for `view`.
View ThroughTile(Function& function, const Op& call, const View& view, const ExternParam& param,
                 const Route& route, LoopLevel& level) {
  const ViewLayout layout = LayoutOf(function, view);
  const ValueId buffer = function.AddBuffer(
      function.values[view.buffer].name + "_tile",
      {StaticArray(layout.element, route.shape), route.through->name, param.align});
  View tile = WholeView(function, buffer, view.mode);
  for (size_t d = 0; d < route.shape.size(); ++d) tile.subscripts[d].extent = layout.extents[d];
  level.before.push_back(MakeAlloc(buffer, call.location));
  if (Reads(view.mode)) level.before.push_back(CopyFor(call, view, tile));
  if (Writes(view.mode)) level.stores.push_back(CopyFor(call, tile, view));
  // Tiles that are only read end first, so that they need not outlast the stores.
  (Writes(view.mode) ? level.frees : level.stores)
      .push_back(MakeFree(function, buffer, call.location));
  return tile;
}

// The points of one task. Tasks are numbered along the last axis first.
std::vector<TileRange> BoxOf(const Expr& task, std::span<const int64_t> axes, const Share& share) {
  std::vector<TileRange> box;
  int64_t later = share.tasks;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const int64_t points = share.points[axis];
    const int64_t parts = DivideUp(axes[axis], points);
    const bool is_first = later == share.tasks;
    later /= parts;
    const Expr part = parts == 1 ? 0 : is_first ? Div(task, later) : Mod(Div(task, later), parts);
    const Expr start = part * points;
    box.push_back({start, axes[axis] % points == 0 ? points : Min(axes[axis] - start, points)});
  }
  return box;
}

}  // namespace

std::vector<Op> Around(LoopLevel level, Op inner) {
  std::vector<Op> ops = std::move(level.before);
  ops.push_back(std::move(inner));
  std::ranges::move(level.stores, std::back_inserter(ops));
  std::ranges::move(level.frees, std::back_inserter(ops));
  return ops;
}

Op CopyFor(const Op& user, View from, View to) {
  Op copy = MakeCopy(std::move(from), std::move(to), user.location);
  if (const auto layer = user.attributes.Int(attr::kLayer))
    copy.attributes.Set(attr::kLayer, *layer);
  return copy;
}

Op CallThroughTiles(Module& module, const Op& call, const CallPlan& plan,
                    const std::vector<TileRange>& tile, std::span<LoopLevel* const> levels) {
  const std::vector<const ExternParam*> params = ViewParams(*module.FindExtern(call.name));
  Op inner = call;
  const auto route_views = [&](bool whole) {
    for (size_t i = 0; i < inner.views.size(); ++i) {
      const Route& route = plan.routes[i];
      if (route.through == nullptr || route.whole != whole) continue;
      inner.views[i] = ThroughTile(module.function, call, inner.views[i], *params[i], route,
                                   *levels[route.level]);
    }
  };
  route_views(true);
  if (!tile.empty()) {
    inner = CallOnTile(module, inner, tile);
    inner.attributes.Set(attr::kCycles, plan.call_cycles);
  }
  route_views(false);
  return inner;
}

std::vector<Op> BuildLoops(Module& module, const Op& call, const CallPlan& plan, const Expr& task) {
  const size_t outer = plan.share.tasks > 1 ? 2 : 1;  // The levels outside the loops over tiles.
  std::vector<LoopLevel> levels(outer + plan.loops.size());
  std::vector<LoopLevel*> pointers;
  for (LoopLevel& level : levels) pointers.push_back(&level);
  const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
  const std::vector<TileRange> box = BoxOf(task, axes, plan.share);
  std::vector<TileRange> tile = box;
  std::vector<ValueId> indices;
  for (const int64_t axis : plan.loops) {
    const Expr index = Expr::Value(indices.emplace_back(module.function.AddScalar("i")));
    const int64_t size = plan.tile[axis];
    const bool is_even = axes[axis] % size == 0 && plan.share.points[axis] % size == 0;
    tile[axis] = {box[axis].start + index, is_even ? size : Min(box[axis].count - index, size)};
  }
  Op inner = CallThroughTiles(module, call, plan, tile, pointers);
  for (size_t depth = plan.loops.size(); depth-- > 0;) {
    const Expr& points = box[plan.loops[depth]].count;
    const int64_t size = plan.tile[plan.loops[depth]];
    const bool copies = !levels[outer + depth].before.empty();
    std::vector<Op> body = Around(std::move(levels[outer + depth]), std::move(inner));
    inner = plan.backward
                ? MakeFor(indices[depth], Div(points - 1, size) * size, -1, -size, std::move(body),
                          call.location)
                : MakeFor(indices[depth], 0, points, size, std::move(body), call.location);
    if (copies) inner.attributes.Set(attr::kNumStages, plan.stages);
  }
  if (plan.share.tasks > 1) {
    inner = MakeParallel(task.value(), plan.share.tasks,
                         Around(std::move(levels[1]), std::move(inner)), call.location);
  }
  return Around(std::move(levels[0]), std::move(inner));
}

}  // namespace sluice::planner
