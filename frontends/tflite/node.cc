#include "frontends/tflite/node.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"

namespace sluice::tflite {
namespace {

// Enough for the sizes of any SPLIT_V.
constexpr int64_t kMaxIntegers = 4096;

}  // namespace

std::optional<ElementType> ElementOf(schema::Type type) {
  switch (type) {
    case schema::Type::INT8:
      return ElementType::kI8;
    case schema::Type::UINT8:
      return ElementType::kU8;
    case schema::Type::INT32:
      return ElementType::kI32;
    case schema::Type::INT64:
      return ElementType::kI64;
    case schema::Type::FLOAT32:
      return ElementType::kF32;
    default:
      return std::nullopt;
  }
}

Quantization QuantizationOf(const schema::Tensor& tensor) {
  const bool is_byte = tensor.type() == schema::Type::INT8 || tensor.type() == schema::Type::UINT8;
  if (!is_byte || ScalesOf(tensor).empty()) return {};
  return {ScalesOf(tensor)[0], static_cast<int32_t>(ZeroPointOf(tensor))};
}

std::string ShapeText(const Shape& shape) {
  return absl::StrCat("[", absl::StrJoin(shape, ", "), "]");
}

absl::StatusOr<int64_t> ResolveAxis(int64_t axis, size_t rank) {
  const int64_t resolved = axis < 0 ? axis + static_cast<int64_t>(rank) : axis;
  if (resolved < 0 || std::cmp_greater_equal(resolved, rank)) {
    return Invalid("there is no axis ", axis, " in ", rank, " dimensions");
  }
  return resolved;
}

const schema::Tensor& Node::DeclaredInput(int index) const {
  return file_.TensorAt(op_.inputs()->Get(index));
}

absl::Status Node::ExpectRank(int index, size_t rank) const {
  if (Input(index).shape.size() == rank) return absl::OkStatus();
  return Invalid("input ", index, " must have ", rank, " dimensions, but its shape is ",
                 ShapeText(Input(index).shape));
}

absl::StatusOr<Shape> Node::Integers(int index, std::optional<size_t> count) const {
  const Tensor& input = Input(index);
  const int64_t size = input.Elements();
  if ((input.element != ElementType::kI32 && input.element != ElementType::kI64) ||
      (!input.IsConstant() && size > 0)) {
    return Invalid("input ", index,
                   " must be an integer constant: shapes are fixed when compiling");
  }
  if (count ? size != static_cast<int64_t>(*count) : size > kMaxIntegers) {
    return Invalid("input ", index, " has ", size, " values; expected ", count ? "" : "at most ",
                   count.value_or(kMaxIntegers));
  }
  if (input.element == ElementType::kI32) {
    const std::vector<int32_t> values = input.Int32s();
    return Shape(values.begin(), values.end());
  }
  Shape values(size);
  for (int64_t i = 0; i < size; ++i) {
    std::memcpy(&values[i], input.data.data() + i * sizeof(int64_t), sizeof(int64_t));
    // Exporters write the largest int64 for "to the end".
    values[i] = std::clamp<int64_t>(values[i], INT32_MIN, INT32_MAX);
  }
  return values;
}

absl::StatusOr<int64_t> Node::Axis(int index, size_t rank) const {
  SLUICE_ASSIGN_OR_RETURN(const Shape axis, Integers(index, 1));
  return ResolveAxis(axis[0], rank);
}

absl::StatusOr<tensor::Output> Node::Finish(schema::Activation activation) const {
  tensor::Output finish;
  switch (activation) {
    case schema::Activation::NONE:
      break;
    case schema::Activation::RELU:
      finish.float_min = 0;
      break;
    case schema::Activation::RELU_N1_TO_1:
      finish.float_min = -1;
      finish.float_max = 1;
      break;
    case schema::Activation::RELU6:
      finish.float_min = 0;
      finish.float_max = 6;
      break;
    default:
      return Invalid("the fused activation must be RELU, RELU6 or RELU_N1_TO_1");
  }
  if (OutputElement() != ElementType::kI8) return finish;
  const Quantization output = OutputQuantization();
  return tensor::Output{.zero_point = output.zero_point,
                        .min = Quantize(finish.float_min, output, ElementType::kI8),
                        .max = Quantize(finish.float_max, output, ElementType::kI8)};
}

absl::Status Node::Yield(absl::StatusOr<Tensor> result) {
  SLUICE_RETURN_IF_ERROR(result.status());
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(result->element, result->shape));
  results_.push_back(*std::move(result));
  return absl::OkStatus();
}

absl::Status Node::Emit(tensor::Operator op, Shape shape, const std::optional<Shape>& as) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor result,
                          builder_.Apply(std::move(op), OutputElement(), std::move(shape)));
  return Yield(result.Reshaped(as.value_or(result.shape)));
}

}  // namespace sluice::tflite
