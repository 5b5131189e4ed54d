// Where the bytes of buffers and views are.

#ifndef CORE_IR_VIEWS_H_
#define CORE_IR_VIEWS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/ir/ir.h"

namespace sluice {

ArrayType StaticArray(ElementType element, std::span<const int64_t> shape);
// Nothing if an extent is known only at run time.
std::optional<std::vector<int64_t>> StaticShape(std::span<const Expr> shape);

// With the padding between slots.
Expr BufferBytes(const BufferType& type);

View WholeView(const Function& function, ValueId buffer, Mode mode);
// All of `as`, laid over the start of the buffer.
View ReshapedView(ValueId buffer, ArrayType as, Mode mode);
// The array that the subscripts index: `view.as`, or the buffer's own.
const ArrayType& IndexedArray(const Function& function, const View& view);
// Whether the subscripts select all of IndexedArray, keeping every dimension.
bool SelectsAll(const Function& function, const View& view);
// Part of a view. `subscripts` has one entry for each dimension that the view keeps.
View SubView(const View& view, std::span<const Subscript> subscripts);

// Element (i, j, ...) of a view starts at byte offset + i * strides[0] + j * strides[1] + ...
struct ViewLayout {
  ElementType element = ElementType::kI8;
  Expr offset;
  std::vector<Expr> extents;
  std::vector<Expr> strides;
};
ViewLayout LayoutOf(const Function& function, const View& view);

// The bytes that the view selects, gaps left out.
Expr ViewBytes(const ViewLayout& layout);
// Whether the view is certain to have no gaps.
bool IsDense(const ViewLayout& layout);

}  // namespace sluice

#endif  // CORE_IR_VIEWS_H_
