#include "passes/planner/banded_call.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/ir/views.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {
namespace {

std::optional<Rows> RowsOf(const Function& function, const ViewAccess& access, int64_t axis) {
  if (std::ranges::count(access.windows, axis, &Window::axis) != 1) return std::nullopt;
  const View& view = *access.view;
  Rows rows = {.window = *std::ranges::find(access.windows, axis, &Window::axis)};
  const std::vector<Expr>& shape = IndexedArray(function, view).shape;
  for (int64_t kept = 0; !view.subscripts[rows.dimension].extent || kept++ < rows.window.dimension;
       ++rows.dimension) {
    if (!shape[rows.dimension].Is(1)) return std::nullopt;
  }
  const Subscript& subscript = view.subscripts[rows.dimension];
  rows.count = access.extents[rows.window.dimension];
  rows.bytes = access.strides[rows.window.dimension];
  if (subscript.step != 1 || !subscript.start.IsConstant() || rows.bytes == 0 ||
      function.TypeOf(view.buffer).slots) {
    return std::nullopt;
  }
  rows.first = subscript.start.constant();
  return rows;
}

// The fewest points that move a window by a multiple of the kernel's alignment.
int64_t AlignedPoints(const ViewAccess& access, const Window& window) {
  const int64_t align = access.param->align;
  const int64_t indices = align / std::gcd(align, access.strides[window.dimension]);
  if (indices == 1) return 1;
  return indices * window.divisor / std::gcd(indices * window.divisor, window.step);
}

// Whether no operand is empty and, if the call sums into one, neither are the first and last bands'
// views. The proof against the source tells the parts of a sum apart by what they read.
bool AllBandsHaveWork(const BandedCall& banded) {
  const int64_t points = banded.Points();
  const bool sums = std::ranges::any_of(
      banded.accesses, [](const ViewAccess& access) { return access.param->mode == Mode::kInOut; });
  for (size_t v = 0; v < banded.accesses.size(); ++v) {
    const auto is_empty = [&](Range band) { return banded.Reach(v, band).empty(); };
    if (is_empty({0, points}) || (sums && (is_empty({0, 1}) || is_empty({points - 1, points}))))
      return false;
  }
  return true;
}

}  // namespace

Range BandedCall::Reach(size_t view, Range points) const {
  absl::InlinedVector<Range, 4> tile;
  for (const int64_t extent : axes) tile.push_back({0, extent});
  tile[axis] = points;
  return accesses[view].Reach(tile);
}

bool BandedCall::Produces(size_t view, int64_t buffer_bytes) const {
  const std::optional<Rows>& r = rows[view];
  return r && accesses[view].param->mode == Mode::kOut && r->window.step == r->window.span &&
         r->window.pad == 0 && r->window.divisor == 1 && r->count * r->bytes == buffer_bytes;
}

std::optional<BandedCall> BandedCallOf(const Module& module, const Op& op) {
  if (op.kind != OpKind::kCall) return std::nullopt;
  const std::span<const int64_t> axes = op.attributes.Ints(attr::kAxes);
  const int64_t axis =
      std::ranges::find_if(axes, [](int64_t points) { return points > 1; }) - axes.begin();
  const Extern& callee = *module.FindExtern(op.name);
  if (axis == std::ssize(axes) || !CanCut(op, callee, axis)) return std::nullopt;
  std::optional<std::vector<ViewAccess>> accesses = AccessesOf(module, op);
  if (!accesses) return std::nullopt;

  BandedCall banded = {.axes = {axes.begin(), axes.end()},
                       .axis = axis,
                       .granule = GranuleOf(callee, axis),
                       .accesses = *std::move(accesses)};
  for (const ViewAccess& access : banded.accesses) {
    banded.rows.push_back(RowsOf(module.function, access, axis));
    for (const Window& window : access.windows) {
      if (window.axis != axis || banded.granule >= banded.Points()) continue;
      const int64_t points = std::min(AlignedPoints(access, window), banded.Points());
      banded.granule = std::lcm(banded.granule, points);
      banded.takes_any_band &= access.param->strided || banded.rows.back().has_value();
      banded.has_halo |= window.span > window.step;
    }
  }
  if (banded.granule >= banded.Points() || !AllBandsHaveWork(banded)) return std::nullopt;
  return banded;
}

}  // namespace sluice::planner
