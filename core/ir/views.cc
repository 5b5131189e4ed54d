#include "core/ir/views.h"

#include <algorithm>
#include <utility>

namespace sluice {
namespace {

Expr BytesFrom(const ArrayType& array, size_t first_dimension) {
  Expr bytes = ElementBytes(array.element);
  for (size_t d = first_dimension; d < array.shape.size(); ++d) bytes = array.shape[d] * bytes;
  return bytes;
}

Expr SlotStride(const BufferType& type) {
  return CeilDiv(BytesFrom(type.array, 1), type.align) * type.align;
}

std::vector<Subscript> AllOf(const ArrayType& array) {
  std::vector<Subscript> subscripts;
  for (const Expr& extent : array.shape) subscripts.push_back({.extent = extent});
  return subscripts;
}

}  // namespace

ArrayType StaticArray(ElementType element, std::span<const int64_t> shape) {
  return {element, {shape.begin(), shape.end()}};
}

std::optional<std::vector<int64_t>> StaticShape(std::span<const Expr> shape) {
  std::vector<int64_t> extents;
  for (const Expr& extent : shape) {
    if (!extent.IsConstant()) return std::nullopt;
    extents.push_back(extent.constant());
  }
  return extents;
}

Expr BufferBytes(const BufferType& type) {
  return type.slots ? type.array.shape[0] * SlotStride(type) : BytesFrom(type.array, 0);
}

View WholeView(const Function& function, ValueId buffer, Mode mode) {
  return {.buffer = buffer, .subscripts = AllOf(function.TypeOf(buffer).array), .mode = mode};
}

View ReshapedView(ValueId buffer, ArrayType as, Mode mode) {
  std::vector<Subscript> subscripts = AllOf(as);
  return {buffer, std::move(as), std::move(subscripts), mode};
}

const ArrayType& IndexedArray(const Function& function, const View& view) {
  return view.as ? *view.as : function.TypeOf(view.buffer).array;
}

bool SelectsAll(const Function& function, const View& view) {
  return view.subscripts == AllOf(IndexedArray(function, view));
}

View SubView(const View& view, std::span<const Subscript> subscripts) {
  View part = view;
  auto inner = subscripts.begin();
  for (Subscript& outer : part.subscripts) {
    if (!outer.extent) continue;
    outer.start = outer.start + inner->start * outer.step;
    outer.extent = inner->extent;
    outer.step = inner->extent ? outer.step * inner->step : 1;
    ++inner;
  }
  return part;
}

ViewLayout LayoutOf(const Function& function, const View& view) {
  const BufferType& type = function.TypeOf(view.buffer);
  const ArrayType& array = IndexedArray(function, view);
  ViewLayout layout{.element = array.element};
  for (size_t d = 0; d < array.shape.size(); ++d) {
    const Subscript& subscript = view.subscripts[d];
    const Expr stride = d == 0 && type.slots ? SlotStride(type) : BytesFrom(array, d + 1);
    if (!subscript.start.Is(0)) layout.offset = layout.offset + subscript.start * stride;
    if (!subscript.extent) continue;
    layout.extents.push_back(*subscript.extent);
    layout.strides.push_back(subscript.step == 1 ? stride : stride * subscript.step);
  }
  return layout;
}

Expr ViewBytes(const ViewLayout& layout) { return BytesFrom({layout.element, layout.extents}, 0); }

bool IsDense(const ViewLayout& layout) {
  if (std::ranges::count(layout.extents, Expr(0)) > 0) return true;
  const ArrayType array{layout.element, layout.extents};
  for (size_t d = 0; d < layout.extents.size(); ++d) {
    if (!layout.extents[d].Is(1) && !(layout.strides[d] - BytesFrom(array, d + 1)).Is(0)) {
      return false;
    }
  }
  return true;
}

}  // namespace sluice
