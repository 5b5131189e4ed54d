#include "core/ir/tiling.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "core/ir/integers.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

std::string WindowName(int64_t dimension) { return "window" + std::to_string(dimension); }

// The part of `view` that `ranges` need. `axes` are the extents of the whole call.
View WindowView(const View& view, const ExternParam& param, std::span<const int64_t> axes,
                const std::vector<TileRange>& ranges) {
  std::vector<Subscript> subscripts;
  for (const Subscript& subscript : view.subscripts) {
    if (subscript.extent) subscripts.push_back({.extent = subscript.extent});
  }
  for (const Window& window : WindowsOf(param)) {
    Subscript& subscript = subscripts[window.dimension];
    subscript = WindowSubscript(window, ranges[window.axis], subscript.extent->constant(),
                                axes[window.axis]);
  }
  return SubView(view, subscripts);
}

}  // namespace

void SetWindow(ExternParam& param, const Window& window) {
  param.attributes.Set(
      WindowName(window.dimension),
      std::vector<int64_t>{window.axis, window.step, window.span, window.pad, window.divisor});
}

std::vector<Window> WindowsOf(const ExternParam& param) {
  std::vector<Window> windows;
  for (int64_t d = 0; d < param.shape.size(); ++d) {
    const std::span<const int64_t> fields = param.attributes.Ints(WindowName(d));
    if (fields.size() != 5) continue;
    windows.push_back({d, fields[0], fields[1], fields[2], fields[3], fields[4]});
  }
  return windows;
}

Subscript WindowSubscript(const Window& window, const TileRange& range, int64_t extent,
                          int64_t points) {
  const auto first = [&](const Expr& point) {
    return Div(point * window.step - window.pad, window.divisor);
  };
  const auto end = [&](const Expr& point) {
    return Div(point * window.step - window.pad + (window.span - 1), window.divisor) + 1;
  };
  // Clamps only where some point of the axis needs it.
  const auto clamp = [&](Expr index, const Expr& lowest, const Expr& highest) {
    if (lowest.constant() < 0) index = Max(index, 0);
    if (highest.constant() > extent) index = Min(index, extent);
    return index;
  };
  const Expr start = clamp(first(range.start), first(0), first(points - 1));
  const Expr stop = clamp(end(range.start + range.count - 1), end(0), end(points - 1));
  return {.start = start, .extent = stop - start};
}

int64_t MaxWindowExtent(const Window& window, int64_t count, int64_t extent) {
  const int64_t unit = std::gcd(window.step, window.divisor);
  const int64_t worst_phase = window.divisor - unit + Modulo(-window.pad, unit);
  const int64_t last = worst_phase + (count - 1) * window.step + window.span - 1;
  return std::min(extent, last / window.divisor + 1);
}

Op CallOnTile(const Module& module, const Op& call, const std::vector<TileRange>& ranges) {
  Op tile = call;
  tile.attributes.Erase(attr::kAxes);
  auto view = tile.views.begin();
  auto scalar = tile.scalars.begin();
  for (const ExternParam& param : module.FindExtern(call.name)->params) {
    if (param.kind != ExternParam::Kind::kScalar) {
      *view = WindowView(*view, param, call.attributes.Ints(attr::kAxes), ranges);
      ++view;
      continue;
    }
    if (const auto axis = param.attributes.Int(attr::kTileStart)) *scalar = ranges[*axis].start;
    if (const auto axis = param.attributes.Int(attr::kTileCount)) *scalar = ranges[*axis].count;
    ++scalar;
  }
  return tile;
}

}  // namespace sluice
