#include "core/check/values/whole_call.h"

#include <algorithm>
#include <functional>

#include "core/ir/integers.h"

namespace sluice::check {
namespace {

// Several ends give one window only where the array's edge cuts it short.
constexpr int64_t kMaxEndsTried = 256;

// The first of `candidates` from which on `holds` does, or their end.
template <typename Predicate>
int64_t FirstWhere(Interval candidates, Predicate holds) {
  while (candidates.size() > 0) {
    const int64_t middle = candidates.begin + candidates.size() / 2;
    if (holds(middle)) {
      candidates.end = middle;
    } else {
      candidates.begin = middle + 1;
    }
  }
  return candidates.begin;
}

// The candidates at which `rising` gives `value`.
template <typename Function>
Interval Where(Interval candidates, Function rising, int64_t value) {
  return {FirstWhere(candidates, [&](int64_t x) { return rising(x) >= value; }),
          FirstWhere(candidates, [&](int64_t x) { return rising(x) > value; })};
}

bool KeepsPointsApart(const Window& window) {
  return window.span <= window.step && window.divisor == 1;
}

}  // namespace

WholeCall::WholeCall(const Node& whole) : whole_(whole), tile_scalars_(whole.scalars.size()) {
  if (whole.callee == nullptr) return;
  axes_ = whole.op->attributes.Ints(attr::kAxes);
  if (axes_.empty()) return;
  granules_ = whole.callee->attributes.Ints(attr::kGranules);
  auto scalar = tile_scalars_.begin();
  for (const ExternParam& param : whole.callee->params) {
    if (param.kind != ExternParam::Kind::kScalar) {
      windows_.push_back(WindowsOf(param));
      continue;
    }
    const std::optional<int64_t> count = param.attributes.Int(attr::kTileCount);
    *scalar++ = {count.value_or(param.attributes.Int(attr::kTileStart).value_or(-1)),
                 count.has_value()};
  }
  for (int operand = 0; operand < std::ssize(windows_); ++operand) {
    if (ModeOf(operand) != Mode::kInOut) continue;
    for (const Window& window : windows_[operand])
      inout_windows_partition_ &= Partitions(window, operand);
  }
}

bool WholeCall::IsWhole(const Node& call) const {
  for (size_t i = 0; i < tile_scalars_.size(); ++i) {
    const bool differs = call.scalars[i].known && call.scalars[i] != whole_.scalars[i];
    if (tile_scalars_[i].axis >= 0 && differs) return false;
  }
  return std::ranges::equal(call.operands, whole_.operands, {}, &Operand::extents,
                            &Operand::extents);
}

bool WholeCall::Partitions(const Window& window, int operand) const {
  const int64_t points = axes_[window.axis];
  const bool abut = points == 1 || (window.span == window.step && window.divisor == 1);
  const bool cover = Indices(window, operand, {0, points}).size() ==
                     whole_.operands[operand].extents[window.dimension];
  return abut && cover && WindowOn(window.axis, operand) == &window;
}

std::optional<FoundTile> WholeCall::FindTile(const Node& call, int operand,
                                             std::span<const int64_t> start,
                                             int64_t progress) const {
  Tile tile(axes_.size());
  bool is_a_guess = false;
  // Counts back from the last point seen, one axis at a time.
  int64_t last = progress - 1;
  for (int64_t axis = std::ssize(axes_) - 1; axis >= 0; --axis) {
    const int64_t points = axes_[axis];
    Interval begins = {0, points};
    Interval ends = {points, points + 1};
    if (const Window* window = WindowOn(axis, operand)) {
      const int64_t first = start[window->dimension];
      const auto indices = [&](int64_t point) {
        return Indices(*window, operand, {point, point + 1});
      };
      begins = Where(begins, [&](int64_t begin) { return indices(begin).begin; }, first);
      ends = Where(
          {1, points + 1}, [&](int64_t end) { return indices(end - 1).end; },
          first + call.operands[operand].extents[window->dimension]);
    } else if (progress != kAllPoints) {
      ends = {last % points + 1, last % points + 2};
      last /= points;
    }
    const std::optional<Interval> found = FindPoints(call, axis, begins, ends, is_a_guess);
    if (!found) return std::nullopt;
    tile[axis] = *found;
  }
  for (int each = 0; each < std::ssize(windows_); ++each) {
    Numbers extents = whole_.operands[each].extents;
    Numbers starts(extents.size());
    for (const Window& window : windows_[each]) {
      const Interval indices = Indices(window, each, tile[window.axis]);
      starts[window.dimension] = indices.begin;
      extents[window.dimension] = indices.size();
    }
    if (extents != call.operands[each].extents) return std::nullopt;
    if (each == operand && !std::ranges::equal(starts, start)) return std::nullopt;
  }
  return FoundTile{tile, is_a_guess};
}

// Points that give `call` its shapes; if there is a choice, those that also give it its scalars.
std::optional<Interval> WholeCall::FindPoints(const Node& call, int64_t axis, Interval begins,
                                              Interval ends, bool& is_a_guess) const {
  const int64_t granule = granules_.empty() ? 1 : granules_[axis];
  std::optional<Interval> by_shapes;
  std::optional<Interval> by_scalars;
  for (int64_t end = ends.end - 1; end >= std::max(ends.begin, ends.end - kMaxEndsTried); --end) {
    const Interval possible = {begins.begin, std::min(begins.end, end)};
    const int64_t least = FirstWhere(possible, [&](int64_t begin) {
      return AllExtents(call, axis, {begin, end}, std::greater_equal());
    });
    Numbers candidates = {RoundUp(least, granule), RoundUp(least, granule) + granule};
    for (size_t i = 0; i < tile_scalars_.size(); ++i) {
      const Scalar& scalar = call.scalars[i];
      if (tile_scalars_[i].axis != axis || !scalar.known || scalar.number < 0) continue;
      candidates.push_back(tile_scalars_[i].is_count ? end - scalar.number : scalar.number);
    }
    for (const int64_t begin : candidates) {
      const Interval points = {begin, end};
      if (begin < possible.begin || begin >= possible.end || !Allows(axis, points) ||
          !AllExtents(call, axis, points, std::equal_to()))
        continue;
      if (!by_shapes) by_shapes = points;
      if (!HasScalarsFor(call, axis, points)) continue;
      if (!by_scalars) by_scalars = points;
      is_a_guess |= by_scalars != points;
    }
  }
  is_a_guess |= ends.size() > kMaxEndsTried;
  return by_scalars ? by_scalars : by_shapes;
}

bool WholeCall::Allows(int64_t axis, Interval points) const {
  if (points.size() == axes_[axis]) return true;
  for (int operand = 0; operand < std::ssize(windows_); ++operand) {
    const auto keeps_tiles_apart = [&](const Window& window) {
      return window.axis == axis && KeepsPointsApart(window);
    };
    if (ModeOf(operand) == Mode::kOut && std::ranges::none_of(windows_[operand], keeps_tiles_apart))
      return false;
  }
  const int64_t granule = granules_.empty() ? 1 : granules_[axis];
  return points.begin % granule == 0 && (points.end % granule == 0 || points.end == axes_[axis]);
}

template <typename Compare>
bool WholeCall::AllExtents(const Node& call, int64_t axis, Interval points, Compare compare) const {
  for (int operand = 0; operand < std::ssize(windows_); ++operand) {
    for (const Window& window : windows_[operand]) {
      if (window.axis == axis && !compare(call.operands[operand].extents[window.dimension],
                                          Indices(window, operand, points).size()))
        return false;
    }
  }
  return true;
}

bool WholeCall::HasScalarsFor(const Node& call, int64_t axis, Interval points) const {
  for (size_t i = 0; i < tile_scalars_.size(); ++i) {
    const Scalar expected = {tile_scalars_[i].is_count ? points.size() : points.begin};
    if (tile_scalars_[i].axis == axis && call.scalars[i] != expected) return false;
  }
  return true;
}

ByteSet WholeCall::Part(const Tile& tile, int operand) const {
  const Operand& whole = whole_.operands[operand];
  if (tile.empty()) return {0, whole.contents.size(), {}, {}};
  Numbers extents = whole.extents;
  Numbers strides(extents.size());
  int64_t stride = ElementBytes(whole.element);
  for (size_t d = extents.size(); d-- > 0; stride *= extents[d]) strides[d] = stride;
  int64_t begin = 0;
  for (const Window& window : windows_[operand]) {
    const Interval indices = Indices(window, operand, tile[window.axis]);
    begin += indices.begin * strides[window.dimension];
    extents[window.dimension] = indices.size();
  }
  if (std::ranges::count(extents, 0) > 0) return {};
  return {begin, ElementBytes(whole.element), extents, strides};
}

Scalar WholeCall::Argument(const Tile& tile, int scalar) const {
  const auto& [axis, is_count] = tile_scalars_[scalar];
  if (tile.empty() || axis < 0) return whole_.scalars[scalar];
  return {is_count ? tile[axis].size() : tile[axis].begin};
}

std::optional<int64_t> WholeCall::ProgressBefore(const Tile& tile, int operand) const {
  int64_t progress = 0;
  bool spans_several = false;  // The axes so far; every later one must then be whole.
  for (int64_t axis = 0; axis < std::ssize(tile); ++axis) {
    if (WindowOn(axis, operand) != nullptr) continue;
    if (spans_several && tile[axis].size() < axes_[axis]) return std::nullopt;
    spans_several |= tile[axis].size() > 1;
    if (__builtin_mul_overflow(progress, axes_[axis], &progress) ||
        __builtin_add_overflow(progress, tile[axis].begin, &progress))
      return std::nullopt;
  }
  return progress;
}

Interval WholeCall::Indices(const Window& window, int operand, Interval points) const {
  const auto index = [&](int64_t position, int64_t beyond) {
    return std::clamp<int64_t>(DivideDown(position - window.pad, window.divisor) + beyond, 0,
                               whole_.operands[operand].extents[window.dimension]);
  };
  return {index(points.begin * window.step, 0),
          index((points.end - 1) * window.step + window.span - 1, 1)};
}

const Window* WholeCall::WindowOn(int64_t axis, int operand) const {
  const auto found = std::ranges::find(windows_[operand], axis, &Window::axis);
  return found == windows_[operand].end() ? nullptr : &*found;
}

}  // namespace sluice::check
