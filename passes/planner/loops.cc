#include "passes/planner/loops.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"

namespace sluice::planner {
namespace {

// Adds a tile for `view` and its copies, and returns the part of it that stands for `view`.
View ThroughTile(Function& function, const Op& call, const View& view, const ExternParam& param,
                 const Route& route, Level& level) {
  const ViewLayout layout = LayoutOf(function, view);
  const ValueId buffer = function.AddBuffer(
      function.values[view.buffer].name + "_tile",
      {StaticArray(layout.element, route.shape), route.through->name, param.align});
  View tile = WholeView(function, buffer, view.mode);
  for (size_t d = 0; d < route.shape.size(); ++d) tile.subscripts[d].extent = layout.extents[d];
  const auto copy = [&](const View& from, const View& to) {
    Op op = MakeCopy(from, to, call.location);
    if (const auto layer = call.attributes.Int(attr::kLayer))
      op.attributes.Set(attr::kLayer, *layer);
    return op;
  };
  level.before.push_back(MakeAlloc(buffer, call.location));
  if (Reads(view.mode)) level.before.push_back(copy(view, tile));
  if (Writes(view.mode)) level.stores.push_back(copy(tile, view));
  // Tiles that are only read end first, so that they need not outlast the stores.
  (Writes(view.mode) ? level.frees : level.stores)
      .push_back(MakeFree(function, buffer, call.location));
  return tile;
}

}  // namespace

std::vector<Op> Around(Level level, Op inner) {
  std::vector<Op> ops = std::move(level.before);
  ops.push_back(std::move(inner));
  std::ranges::move(level.stores, std::back_inserter(ops));
  std::ranges::move(level.frees, std::back_inserter(ops));
  return ops;
}

Op CallThroughTiles(Module& module, const Op& call, const Plan& plan,
                    std::span<const TileRange> tile, std::span<Level* const> levels) {
  const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
  std::vector<TileRange> ranges;
  for (const int64_t points : axes) ranges.push_back({0, points});
  for (size_t depth = 0; depth < plan.loops.size(); ++depth)
    ranges[plan.loops[depth]] = tile[depth];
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
  if (!axes.empty()) {
    inner = CallOnTile(module, inner, ranges);
    inner.attributes.Set(attr::kCycles, plan.call_cycles);
  }
  route_views(false);
  return inner;
}

std::vector<Op> BuildLoops(Module& module, const Op& call, const Plan& plan) {
  std::vector<Level> levels(plan.loops.size() + 1);
  std::vector<Level*> pointers;
  for (Level& level : levels) pointers.push_back(&level);
  const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
  std::vector<TileRange> tile;
  for (const int64_t axis : plan.loops) {
    const Expr start = Expr::Value(module.function.AddScalar("i"));
    const int64_t size = plan.tile[axis];
    tile.push_back({start, axes[axis] % size == 0 ? size : Min(axes[axis] - start, size)});
  }
  Op inner = CallThroughTiles(module, call, plan, tile, pointers);
  for (size_t depth = plan.loops.size(); depth > 0; --depth) {
    const int64_t axis = plan.loops[depth - 1];
    const int64_t points = axes[axis];
    const int64_t size = plan.tile[axis];
    const ValueId index = tile[depth - 1].start.value();
    const bool copies = !levels[depth].before.empty();
    std::vector<Op> body = Around(std::move(levels[depth]), std::move(inner));
    inner = plan.backward ? MakeFor(index, (points - 1) / size * size, -1, -size, std::move(body),
                                    call.location)
                          : MakeFor(index, 0, points, size, std::move(body), call.location);
    if (copies) inner.attributes.Set(attr::kNumStages, plan.stages);
  }
  return Around(std::move(levels[0]), std::move(inner));
}

}  // namespace sluice::planner
