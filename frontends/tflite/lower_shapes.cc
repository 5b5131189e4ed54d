// Operators that only change a shape, and the integer arithmetic that converters leave to compute
// one when the batch is dynamic.

#include <algorithm>
#include <utility>

#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

absl::StatusOr<Shape> ToShape(std::span<const int32_t> values) {
  if (values.size() > tensor::kMaxTensorRank) {
    return Invalid("a shape has ", values.size(), " dimensions; the limit is ",
                   tensor::kMaxTensorRank);
  }
  return Shape(values.begin(), values.end());
}

// The shape stands in the second input, in the options, or only on the output.
absl::StatusOr<Shape> RequestedShape(const Node& node) {
  if (node.HasInput(1) && node.Input(1).shape.size() == 1) return node.Integers(1);
  const auto* option = node.Options<schema::ReshapeOptions>().new_shape();
  SLUICE_ASSIGN_OR_RETURN(const Shape shape,
                          ToShape(SpanOf(option ? option : node.DeclaredOutput().shape())));
  return shape == Shape{0} ? Shape{} : shape;  // Old converters write a scalar's shape as [0].
}

absl::Status YieldIntegers(Node& node, const Shape& values, Shape shape) {
  const ElementType element = node.OutputElement();
  if (element != ElementType::kI32 && element != ElementType::kI64) {
    return Invalid("the output must be int32 or int64");
  }
  if (!std::ranges::all_of(values, [](int64_t value) { return std::in_range<int32_t>(value); })) {
    return Invalid("the result overflows");
  }
  std::string bytes = element == ElementType::kI64
                          ? tensor::BytesOf(values)
                          : tensor::BytesOf(std::vector<int32_t>(values.begin(), values.end()));
  SLUICE_RETURN_IF_ERROR(node.builder().Reserve(std::ssize(bytes)));
  return node.Yield(node.builder().Constant(element, std::move(shape), std::move(bytes)));
}

}  // namespace

absl::Status LowerReshape(Node& node) {
  const Tensor& input = node.Input(0);
  SLUICE_ASSIGN_OR_RETURN(const Shape requested, RequestedShape(node));
  Shape shape = requested;
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(input.element, shape));
  if (open != shape.end()) *open = input.Elements() / tensor::Product(shape);
  if (tensor::Product(shape) != input.Elements()) {
    return Invalid("cannot reshape ", ShapeText(input.shape), " to ", ShapeText(requested));
  }
  return node.Yield(node.builder().Reshape(input, shape));
}

absl::Status LowerSqueeze(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Shape axes,
                          ToShape(SpanOf(node.Options<schema::SqueezeOptions>().dimensions())));
  const Shape& input = node.Input(0).shape;
  constexpr int64_t kDropped = 0;
  Shape shape = input;
  for (int64_t axis : axes) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t d, ResolveAxis(axis, input.size()));
    if (input[d] != 1) return Invalid("cannot squeeze axis ", axis, " of ", ShapeText(input));
    shape[d] = kDropped;
  }
  std::erase(shape, axes.empty() ? 1 : kDropped);
  return node.Yield(node.builder().Reshape(node.Input(0), shape));
}

absl::Status LowerExpandDims(Node& node) {
  Shape shape = node.Input(0).shape;
  SLUICE_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(1, shape.size() + 1));
  shape.insert(shape.begin() + axis, 1);
  return node.Yield(node.builder().Reshape(node.Input(0), shape));
}

absl::Status FoldShape(Node& node) {
  return YieldIntegers(node, node.Input(0).shape, {std::ssize(node.Input(0).shape)});
}

absl::Status FoldGather(Node& node) {
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 1));
  SLUICE_ASSIGN_OR_RETURN(const Shape values, node.Integers(0));
  SLUICE_ASSIGN_OR_RETURN(Shape picked, node.Integers(1));
  for (int64_t& index : picked) {
    if (index < 0 || index >= std::ssize(values)) return Invalid("there is no element ", index);
    index = values[index];
  }
  return YieldIntegers(node, picked, node.Input(1).shape);
}

absl::Status FoldProduct(Node& node) {
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 1));
  SLUICE_RETURN_IF_ERROR(node.Axis(1, 1).status());
  SLUICE_ASSIGN_OR_RETURN(const Shape values, node.Integers(0));
  int64_t product = 1;
  for (int64_t value : values) {
    if (std::in_range<int32_t>(product)) product *= value;
  }
  const bool keeps = node.Options<schema::ReducerOptions>().keep_dimensions();
  return YieldIntegers(node, {product}, keeps ? Shape{1} : Shape{});
}

absl::Status FoldArithmetic(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Shape a, node.Integers(0));
  SLUICE_ASSIGN_OR_RETURN(const Shape b, node.Integers(1));
  const Shape& a_shape = node.Input(0).shape;
  const Shape& b_shape = node.Input(1).shape;
  const bool b_is_scalar = b.size() == 1 && b_shape.size() <= a_shape.size();
  const bool a_is_scalar = a.size() == 1 && a_shape.size() <= b_shape.size();
  if (a_shape != b_shape && !a_is_scalar && !b_is_scalar) {
    return Invalid("integer operands must have one shape, or one must be a scalar");
  }
  Shape values((b_is_scalar ? a : b).size());
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t x = a[i % a.size()];
    const int64_t y = b[i % b.size()];
    values[i] = node.code() == schema::Code::MUL   ? x * y
                : node.code() == schema::Code::ADD ? x + y
                                                   : x - y;
  }
  return YieldIntegers(node, values, b_is_scalar ? a_shape : b_shape);
}

}  // namespace sluice::tflite
