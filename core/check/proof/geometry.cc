#include "core/check/proof/geometry.h"

#include <algorithm>

#include "core/ir/views.h"

namespace sluice::check {
namespace {

constexpr int64_t kSideSteps = 60;

bool IndexSameArray(const View& a, const View& b) { return a.buffer == b.buffer && a.as == b.as; }

}  // namespace

const Box& Geometry::BoxOf(const View& view, Environment* env) {
  const auto [entry, is_new] = boxes_.try_emplace({&view, env});
  Box& box = entry->second;
  if (!is_new) return box;
  algebra_.effort().Spend(kSideSteps * (1 + view.subscripts.size()));
  box.view = &view;
  for (const Subscript& subscript : view.subscripts) {
    const Term start = envs_.Eval(subscript.start, env);
    const Term extent = envs_.Eval(subscript.extent.value_or(1), env);
    box.sides.push_back({start, extent, start + (extent - 1) * subscript.step});
    box.nonempty = algebra_.And(box.nonempty, algebra_.Less(0, extent));
  }
  return box;
}

Point Geometry::AnyByteOf(const Box& box) {
  const View& view = *box.view;
  const ArrayType& array = IndexedArray(function_, view);
  const int64_t element_bytes = ElementBytes(array.element);
  Point point{.view = &view, .inside = box.nonempty};
  if (element_bytes > 1) point.byte = algebra_.Fresh({0, element_bytes - 1});
  for (size_t d = 0; d < box.sides.size(); ++d) {
    const Box::Side& side = box.sides[d];
    if (side.extent == 1) {
      point.indices.push_back(side.start);
      continue;
    }
    const Expr& size = array.shape[d];
    Range range = Hull(algebra_.RangeOf(side.start), algebra_.RangeOf(side.last));
    range.low = std::max<int64_t>(range.low, 0);
    if (size.IsConstant()) range.high = std::min(range.high, size.constant() - 1);
    range.high = std::max(range.high, range.low);
    const int64_t step = view.subscripts[d].step;
    const Term index =
        step == 1 ? algebra_.Fresh(range) : side.start + algebra_.Fresh({.low = 0}) * step;
    point.inside = algebra_.And(point.inside, algebra_.LessEqual(side.start, index));
    point.inside = algebra_.And(point.inside, algebra_.LessEqual(index, side.last));
    point.indices.push_back(index);
  }
  return point;
}

std::vector<Term> Geometry::IndicesIn(const View& view, const Point& point) {
  if (IndexSameArray(view, *point.view)) return point.indices;
  Term rest = point.byte + places_[point.view->buffer].offset - places_[view.buffer].offset;
  const std::vector<int64_t>& strides = StridesOf(*point.view);
  for (size_t d = 0; d < strides.size(); ++d) rest = rest + point.indices[d] * strides[d];
  std::vector<Term> indices;
  for (const int64_t stride : StridesOf(view)) {
    indices.push_back(algebra_.Div(rest, stride));
    rest = algebra_.Mod(rest, stride);
  }
  indices.push_back(algebra_.Div(rest, ElementBytes(IndexedArray(function_, view).element)));
  return indices;
}

Formula Geometry::Contains(const Box& box, const Point& point) {
  const View& view = *box.view;
  const std::vector<Term> indices = IndicesIn(view, point);

  const std::vector<Expr>& shape = IndexedArray(function_, view).shape;
  const bool same_array = IndexSameArray(view, *point.view);
  Formula contains = same_array ? Formula::True() : algebra_.Equal(indices.back(), 0);
  for (size_t d = 0; d < box.sides.size() && !contains.IsFalse(); ++d) {
    const Box::Side& side = box.sides[d];
    const Subscript& subscript = view.subscripts[d];
    if (same_array && subscript == Subscript{.extent = shape[d]}) continue;
    if (side.extent == 1) {
      contains = algebra_.And(contains, algebra_.Equal(indices[d], side.start));
      continue;
    }
    contains = algebra_.And(contains, algebra_.LessEqual(side.start, indices[d]));
    contains = algebra_.And(contains, algebra_.LessEqual(indices[d], side.last));
    if (subscript.step == 1) continue;
    contains = algebra_.And(
        contains, algebra_.Equal(algebra_.Mod(indices[d] - side.start, subscript.step), 0));
  }
  return contains;
}

const std::vector<int64_t>& Geometry::StridesOf(const View& view) {
  const auto [entry, is_new] = strides_.try_emplace(&view);
  if (is_new) {
    const View all = ReshapedView(view.buffer, IndexedArray(function_, view), Mode::kIn);
    for (const Expr& stride : LayoutOf(function_, all).strides) {
      entry->second.push_back(std::max<int64_t>(stride.constant(), 1));
    }
  }
  return entry->second;
}

}  // namespace sluice::check
