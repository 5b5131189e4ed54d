#include "core/tensor/validate.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/tensor/fields.h"

namespace sluice::tensor {
namespace {

using enum ElementType;

#define REQUIRE(condition, ...) \
  if (!(condition)) return absl::InvalidArgumentError(absl::StrCat(__VA_ARGS__))

bool Within(int64_t value, int64_t low, int64_t high) { return low <= value && value <= high; }

std::string Text(std::span<const int64_t> shape) {
  return absl::StrCat("[", absl::StrJoin(shape.begin(), shape.end(), ", "), "]");
}

absl::Status Typed(const char* role, const Tensor& tensor,
                   std::initializer_list<ElementType> elements, size_t rank) {
  REQUIRE(std::ranges::count(elements, tensor.element) > 0, "the ", role, " cannot be of type ",
          std::string(ElementName(tensor.element)));
  REQUIRE(tensor.shape.size() == rank, "the ", role, " must have ", rank, " dimensions, not ",
          tensor.shape.size());
  return absl::OkStatus();
}

absl::Status Shaped(const char* role, const Tensor& tensor, ElementType element,
                    const Shape& shape) {
  REQUIRE(tensor.element == element && tensor.shape == shape, "the ", role, " must be ",
          std::string(ElementName(element)), Text(shape), ", not ",
          std::string(ElementName(tensor.element)), Text(tensor.shape));
  return absl::OkStatus();
}

// Checks the fields that mean the same in every operator.
struct FieldChecker {
  void operator()(const char*, const Tensor& tensor) {
    status.Update(ValidateShape(tensor.element, tensor.shape));
  }
  void operator()(const char*, const Scale& scale) {
    Require(scale.multiplier >= 0 && Within(scale.shift, -31, 30), "a scale is out of range");
  }
  void operator()(const char* name, const std::vector<Scale>& scales) {
    for (const Scale& scale : scales) (*this)(name, scale);
  }
  void operator()(const char*, const Slide& slide) {
    Require(Within(slide.stride, 1, kMaxStride) && Within(slide.dilation, 1, kMaxStride),
            absl::StrCat("strides and dilations must be from 1 to ", kMaxStride));
    Require(Within(slide.pad_before, 0, kMaxSpan) && Within(slide.pad_after, 0, kMaxSpan),
            absl::StrCat("padding must be from 0 to ", kMaxSpan));
  }
  void operator()(const char*, const Output& finish) {
    Require(Within(finish.zero_point, -128, 127) && Within(finish.min, -128, finish.max) &&
                finish.max <= 127 && finish.float_min <= finish.float_max,
            "the output's zero point or bounds are out of range");
  }
  template <typename Other>
  void operator()(const char*, const Other&) {}

  void Require(bool condition, absl::string_view text) {
    if (!condition) status.Update(absl::InvalidArgumentError(text));
  }

  absl::Status status;
};

absl::Status CheckZeroPoints(std::initializer_list<int32_t> zero_points) {
  for (int32_t zero_point : zero_points) {
    REQUIRE(Within(zero_point, -128, 127), "the zero point ", zero_point, " is out of range");
  }
  return absl::OkStatus();
}

absl::Status CheckFilter(const Filter& op, int output_dimension) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8, kF32}, 4));
  const ElementType element = op.input.element;
  SLUICE_RETURN_IF_ERROR(Typed("weights", op.weights, {element}, 4));
  const Shape& input = op.input.shape;
  const Shape& weights = op.weights.shape;
  const int64_t channels = weights[output_dimension];
  SLUICE_RETURN_IF_ERROR(Shaped("bias", op.bias, element == kI8 ? kI32 : kF32, {channels}));
  REQUIRE(op.weights.IsConstant() && op.bias.IsConstant(), "weights and bias must be constants");
  REQUIRE(op.rows.Span(weights[1]) <= kMaxSpan && op.columns.Span(weights[2]) <= kMaxSpan,
          "a filter may span at most ", kMaxSpan, " positions");
  REQUIRE(std::ssize(op.scales) == (element == kI8 ? channels : 0),
          "there must be a scale for each quantised output channel");
  SLUICE_RETURN_IF_ERROR(CheckZeroPoints({op.input_zero_point, op.weight_zero_point}));
  return Shaped("output", op.output, element,
                {input[0], op.rows.Positions(input[1], weights[1]),
                 op.columns.Positions(input[2], weights[2]), channels});
}

absl::Status Check(const Conv& op) {
  SLUICE_RETURN_IF_ERROR(CheckFilter(op, 0));
  REQUIRE(op.input.shape[3] % op.weights.shape[3] == 0 && op.weights.shape[0] % op.Groups() == 0,
          "weights of shape ", Text(op.weights.shape), " do not suit ", op.input.shape[3],
          " input channels");
  return absl::OkStatus();
}

absl::Status Check(const Depthwise& op) {
  SLUICE_RETURN_IF_ERROR(CheckFilter(op, 3));
  REQUIRE(op.weights.shape[0] == 1 && op.weights.shape[3] % op.input.shape[3] == 0,
          "weights of shape ", Text(op.weights.shape), " do not suit ", op.input.shape[3],
          " input channels");
  return absl::OkStatus();
}

absl::Status Check(const Binary& op) {
  const size_t rank = op.a.shape.size();
  SLUICE_RETURN_IF_ERROR(Typed("first operand", op.a, {kI8, kF32}, rank));
  SLUICE_RETURN_IF_ERROR(Typed("second operand", op.b, {op.a.element}, rank));
  Shape shape;
  for (size_t d = 0; d < rank; ++d) {
    const int64_t a = op.a.shape[d];
    const int64_t b = op.b.shape[d];
    REQUIRE(a == b || a == 1 || b == 1, "the shapes ", Text(op.a.shape), " and ", Text(op.b.shape),
            " do not broadcast");
    shape.push_back(std::max(a, b));
  }
  SLUICE_RETURN_IF_ERROR(CheckZeroPoints({op.a_zero_point, op.b_zero_point}));
  return Shaped("output", op.output, op.a.element, shape);
}

absl::Status Check(const Pool& op) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8, kF32}, 4));
  REQUIRE(Within(op.height, 1, kMaxSpan) && Within(op.width, 1, kMaxSpan) &&
              op.height * op.width <= kMaxSpan / 2,
          "a pool's window must hold from 1 to ", kMaxSpan / 2, " positions");
  REQUIRE(op.rows.dilation == 1 && op.columns.dilation == 1 && op.finish.zero_point == 0,
          "a pool has no dilation and no zero point");
  REQUIRE(std::max(op.rows.pad_before, op.rows.pad_after) < op.height &&
              std::max(op.columns.pad_before, op.columns.pad_after) < op.width,
          "a pool's padding must be smaller than its window");
  const Shape& input = op.input.shape;
  return Shaped("output", op.output, op.input.element,
                {input[0], op.rows.Positions(input[1], op.height),
                 op.columns.Positions(input[2], op.width), input[3]});
}

absl::Status Check(const Reduce& op) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8, kF32}, 3));
  SLUICE_RETURN_IF_ERROR(CheckZeroPoints({op.input_zero_point}));
  const ElementType index = op.output.element == kI64 ? kI64 : kI32;
  return Shaped("output", op.output, op.kind == Reduce::Kind::kArgMax ? index : op.input.element,
                {op.input.shape[0], op.input.shape[2]});
}

absl::Status Check(const Softmax& op) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8, kF32}, 2));
  REQUIRE(op.input.element == kF32 ||
              (op.exponentials.size() == 256 && op.exponentials[0] == INT32_MAX &&
               std::ranges::min(op.exponentials) >= 0),
          "there must be 256 exponentials, from 1 down");
  REQUIRE(std::isfinite(op.beta) && op.beta >= 0, "beta must be a number, and not negative");
  return Shaped("output", op.output, op.input.element, op.input.shape);
}

absl::Status Check(const Lookup& op) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8, kU8}, op.input.shape.size()));
  SLUICE_RETURN_IF_ERROR(Typed("table", op.table, {kI8, kU8, kF32}, 1));
  REQUIRE(op.table.IsConstant() && op.table.shape[0] == 256, "the table must be 256 constants");
  return Shaped("output", op.output, op.table.element, op.input.shape);
}

absl::Status Check(const Quantize& op) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kF32}, op.input.shape.size()));
  SLUICE_RETURN_IF_ERROR(Shaped("thresholds", op.thresholds, kF32, {255}));
  REQUIRE(op.thresholds.IsConstant(), "the thresholds must be constants");
  return Shaped("output", op.output, op.output.element == kU8 ? kU8 : kI8, op.input.shape);
}

absl::Status Check(const Rearrange& op) {
  const size_t rank = op.input.shape.size();
  SLUICE_RETURN_IF_ERROR(Typed("output", op.output, {op.input.element}, rank));
  REQUIRE(op.starts.size() == rank && op.steps.size() == rank &&
              std::ranges::is_permutation(op.sources, Rearrange::Identity(op.input).sources),
          "each dimension needs a start, a step and a source of its own");
  for (size_t d = 0; d < rank; ++d) {
    const int64_t last = op.input.shape[op.sources[d]] - 1;
    REQUIRE(Within(op.starts[d], 0, last) &&
                Within(op.steps[d], -kMaxBufferBytes, kMaxBufferBytes) &&
                Within(op.starts[d] + (op.output.shape[d] - 1) * op.steps[d], 0, last),
            "dimension ", d, " reaches outside the input, of shape ", Text(op.input.shape));
  }
  return absl::OkStatus();
}

absl::Status Check(const Pad& op) {
  const size_t rank = op.before.size();
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8, kU8, kI32, kF32}, rank));
  SLUICE_RETURN_IF_ERROR(Typed("output", op.output, {op.input.element}, rank));
  for (size_t d = 0; d < rank; ++d) {
    REQUIRE(Within(op.before[d], 0, op.output.shape[d] - op.input.shape[d]),
            "padding must not be negative");
  }
  return absl::OkStatus();
}

absl::Status Check(const Concat& op) {
  SLUICE_RETURN_IF_ERROR(Typed("first operand", op.a, {op.a.element}, 2));
  SLUICE_RETURN_IF_ERROR(Typed("second operand", op.b, {op.a.element}, 2));
  REQUIRE(op.a.shape[0] == op.b.shape[0], "the operands must have as many rows");
  return Shaped("output", op.output, op.a.element, {op.a.shape[0], op.a.shape[1] + op.b.shape[1]});
}

absl::Status CheckTaps(const std::vector<Resize::Tap>& taps, int64_t extent) {
  REQUIRE(std::max<int64_t>(extent, std::ssize(taps)) <= kMaxResizeExtent,
          "a resized image may be at most ", kMaxResizeExtent, " high and wide");
  for (const Resize::Tap& tap : taps) {
    REQUIRE(
        Within(tap.low, 0, tap.high) && tap.high < extent && Within(tap.weight, 0, Resize::kOne),
        "a tap is out of range");
  }
  return absl::OkStatus();
}

absl::Status Check(const Resize& op) {
  SLUICE_RETURN_IF_ERROR(Typed("input", op.input, {kI8}, 4));
  const Shape& input = op.input.shape;
  SLUICE_RETURN_IF_ERROR(CheckTaps(op.rows, input[1]));
  SLUICE_RETURN_IF_ERROR(CheckTaps(op.columns, input[2]));
  return Shaped("output", op.output, kI8,
                {input[0], std::ssize(op.rows), std::ssize(op.columns), input[3]});
}

}  // namespace

absl::Status ValidateShape(ElementType element, std::span<const int64_t> shape) {
  REQUIRE(shape.size() <= kMaxTensorRank, "a tensor has ", shape.size(),
          " dimensions; the limit is ", kMaxTensorRank);
  int64_t room = kMaxBufferBytes / ElementBytes(element);
  for (int64_t extent : shape) {
    REQUIRE(extent > 0, "a tensor of shape ", Text(shape), " would be empty");
    room /= extent;
  }
  REQUIRE(room > 0, "a tensor of shape ", Text(shape), " is past the limit of ",
          kMaxBufferBytes >> 30, " GiB");
  return absl::OkStatus();
}

absl::Status Validate(const Operator& op) {
  return std::visit(
      [](const auto& typed) {
        FieldChecker checker;
        VisitFields(typed, checker);
        return checker.status.ok() ? Check(typed) : checker.status;
      },
      op);
}

}  // namespace sluice::tensor
