// Arithmetic on pairs of elements, and functions of one, which on bytes are all a table.

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/ir/status_macros.h"
#include "core/tensor/fixed_point.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using schema::Activation;
using schema::Code;
using tensor::Binary;

// `op` has all but its shapes, which are aligned at their ends.
absl::StatusOr<Tensor> Broadcast(Node& node, Binary op) {
  const size_t rank = std::max(op.a.shape.size(), op.b.shape.size());
  Shape shape(std::max<size_t>(rank, 1), 1);
  for (Shape* operand : {&op.a.shape, &op.b.shape}) {
    operand->insert(operand->begin(), shape.size() - operand->size(), 1);
    for (size_t d = 0; d < shape.size(); ++d) shape[d] = std::max(shape[d], (*operand)[d]);
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor result,
                          node.builder().Apply(std::move(op), node.OutputElement(), shape));
  return result.Reshaped(rank == 0 ? Shape{} : shape);
}

// Floats have no tables, so their functions are made of Binaries with a constant.
absl::StatusOr<Tensor> WithConstant(Node& node, const Tensor& input, Binary::Kind kind,
                                    float constant, tensor::Output finish = {}) {
  const Tensor b =
      node.builder().Constant(ElementType::kF32, {}, tensor::BytesOf<float>({constant}));
  return Broadcast(node, {.kind = kind, .a = input, .b = b, .finish = finish});
}

// 1 / (1 + exp(-slope * x)) is the first of softmax(slope * x, 0).
absl::StatusOr<Tensor> FloatLogistic(Builder& builder, const Tensor& input, float slope) {
  const Shape single = {input.Elements(), 1};
  const Shape paired = {input.Elements(), 2};
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor pairs,
      builder.Apply(tensor::Pad{.input = input.Reshaped(single), .before = {0, 0}}, input.element,
                    paired));
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor odds,
      builder.Apply(tensor::Softmax{.input = pairs, .beta = slope}, input.element, paired));
  SLUICE_ASSIGN_OR_RETURN(const Tensor first,
                          builder.Apply(tensor::Rearrange::Identity(odds), input.element, single));
  return first.Reshaped(input.shape);
}

absl::StatusOr<Tensor> FloatTanh(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor unit, FloatLogistic(node.builder(), node.Input(0), 2));
  SLUICE_ASSIGN_OR_RETURN(const Tensor doubled, WithConstant(node, unit, Binary::Kind::kMul, 2));
  return WithConstant(node, doubled, Binary::Kind::kSub, 1);
}

absl::StatusOr<Tensor> FloatHardSwish(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor ramp, WithConstant(node, node.Input(0), Binary::Kind::kAdd,
                                                          3, {.float_min = 0, .float_max = 6}));
  SLUICE_ASSIGN_OR_RETURN(const Tensor gate,
                          WithConstant(node, ramp, Binary::Kind::kMul, 1.0F / 6));
  return Broadcast(node, {.kind = Binary::Kind::kMul, .a = node.Input(0), .b = gate});
}

void SetScales(const Node& node, Binary& op) {
  const float a = node.InputQuantization(0).scale;
  const float b = node.InputQuantization(1).scale;
  const float output = node.OutputQuantization().scale;
  op.a_zero_point = node.InputQuantization(0).zero_point;
  op.b_zero_point = node.InputQuantization(1).zero_point;
  if (op.kind == Binary::Kind::kAdd || op.kind == Binary::Kind::kSub) {
    const double common = 2.0 * std::max(a, b);
    op.a_scale = ToScale(a / common);
    op.b_scale = ToScale(b / common);
    op.scale = ToScale(common / std::ldexp(double{output}, Binary::kAddShift));
  } else {
    if (op.kind == Binary::Kind::kPrelu) op.a_scale = ToScale(a / output);
    op.scale = ToScale(a * b / output);
  }
}

int32_t Rescale(int32_t x, double real) {
  const tensor::Scale scale = ToScale(std::abs(real));
  return tensor::Rescale(x, real < 0 ? -scale.multiplier : scale.multiplier, scale.shift);
}

// The value that a byte stands for, less the zero point.
int32_t Centered(int byte, ElementType element, Quantization quantization) {
  return (element == ElementType::kI8 ? static_cast<int8_t>(byte) : byte) - quantization.zero_point;
}

absl::StatusOr<Tensor> LookUp(Node& node, const Tensor& input, std::string table) {
  const ElementType element = node.OutputElement();
  const Shape shape = input.shape.empty() ? Shape{1} : input.shape;
  const tensor::Lookup op{.input = input.Reshaped(shape),
                          .table = node.builder().Constant(element, {256}, std::move(table))};
  SLUICE_ASSIGN_OR_RETURN(const Tensor result, node.builder().Apply(op, element, shape));
  return result.Reshaped(input.shape);
}

// `function` takes the input and gives the output, each less its zero point.
absl::StatusOr<Tensor> Tabulate(Node& node, const Tensor& input, Quantization quantization,
                                absl::FunctionRef<double(int32_t)> function) {
  const ElementType element = node.OutputElement();
  if (ElementBytes(element) != 1)
    return Invalid("the output must be int8 or uint8, as the input is");
  std::string table;
  for (int byte = 0; byte < 256; ++byte) {
    const double value = function(Centered(byte, input.element, quantization)) +
                         node.OutputQuantization().zero_point;
    const double lowest = Lowest(element);
    table += static_cast<char>(static_cast<int>(std::fmin(std::fmax(value, lowest), lowest + 255)));
  }
  return LookUp(node, input, std::move(table));
}

absl::Status EmitTable(Node& node, absl::FunctionRef<double(int32_t)> function) {
  return node.Yield(Tabulate(node, node.Input(0), node.InputQuantization(0), function));
}

std::pair<Binary::Kind, Activation> KindOf(const Node& node) {
  switch (node.code()) {
    case Code::ADD:
      return {Binary::Kind::kAdd, node.Options<schema::AddOptions>().activation()};
    case Code::SUB:
      return {Binary::Kind::kSub, node.Options<schema::SubOptions>().activation()};
    case Code::MUL:
      return {Binary::Kind::kMul, node.Options<schema::MulOptions>().activation()};
    default:
      return {Binary::Kind::kPrelu, Activation::NONE};
  }
}

}  // namespace

absl::Status LowerBinary(Node& node) {
  const auto [kind, activation] = KindOf(node);
  Binary op{.kind = kind, .a = node.Input(0), .b = node.Input(1)};
  if (op.a.element == ElementType::kI32 || op.a.element == ElementType::kI64) {
    if (activation != Activation::NONE) return Invalid("a shape cannot have a fused activation");
    return FoldArithmetic(node);
  }
  SLUICE_ASSIGN_OR_RETURN(op.finish, node.Finish(activation));
  if (op.a.element == ElementType::kI8) SetScales(node, op);
  return node.Yield(Broadcast(node, std::move(op)));
}

absl::Status LowerRelu(Node& node) {
  tensor::Output bounds{.float_min = node.code() == Code::RELU_N1_TO_1 ? -1.0F : 0.0F};
  if (node.code() != Code::RELU) bounds.float_max = node.code() == Code::RELU6 ? 6 : 1;
  if (node.Input(0).element == ElementType::kF32) {
    return node.Yield(WithConstant(node, node.Input(0), Binary::Kind::kAdd, 0, bounds));
  }
  const float output = node.OutputQuantization().scale;
  const float ratio = node.InputQuantization(0).scale / output;
  return EmitTable(node, [&](int32_t x) {
    return std::clamp<double>(Rescale(x, ratio), std::round(bounds.float_min / output),
                              std::round(bounds.float_max / output));
  });
}

absl::Status LowerBound(Node& node) {
  const int position = node.Input(1).IsConstant() && node.Input(1).Elements() == 1 ? 1 : 0;
  const Tensor& bound = node.Input(position);
  Tensor input = node.Input(1 - position);
  if (!bound.IsConstant() || bound.Elements() != 1 || bound.element != input.element) {
    return Invalid("one operand must be a single constant, of the other's type");
  }
  while (input.shape.size() < bound.shape.size()) input.shape.insert(input.shape.begin(), 1);
  const bool is_upper = node.code() == Code::MINIMUM;
  if (input.element == ElementType::kF32) {
    tensor::Output bounds;
    (is_upper ? bounds.float_max : bounds.float_min) = std::bit_cast<float>(bound.Int32s()[0]);
    return node.Yield(WithConstant(node, input, Binary::Kind::kAdd, 0, bounds));
  }
  // The reference compares stored values, whatever their scales.
  const int32_t stored = static_cast<int8_t>(bound.data[0]);
  return node.Yield(Tabulate(node, input, {}, [&](int32_t x) {
    return (is_upper ? std::min(x, stored) : std::max(x, stored)) -
           node.OutputQuantization().zero_point;
  }));
}

absl::Status LowerNegate(Node& node) {
  return node.Yield(WithConstant(node, node.Input(0), Binary::Kind::kMul, -1));
}

absl::Status LowerLeakyRelu(Node& node) {
  const float alpha = node.Options<schema::LeakyReluOptions>().alpha();
  if (!std::isfinite(alpha)) return Invalid("alpha is ", alpha);
  if (node.Input(0).element == ElementType::kF32) {
    return node.Yield(WithConstant(node, node.Input(0), Binary::Kind::kPrelu, alpha));
  }
  const float input = node.InputQuantization(0).scale;
  const float output = node.OutputQuantization().scale;
  return EmitTable(node, [&](int32_t x) {
    return Rescale(x, x >= 0 ? input / output : input * alpha / output);
  });
}

absl::Status LowerHardSwish(Node& node) {
  if (node.Input(0).element == ElementType::kF32) return node.Yield(FloatHardSwish(node));
  return EmitTable(node, [&](int32_t x) {
    return HardSwish(x, node.InputQuantization(0).scale, node.OutputQuantization().scale);
  });
}

absl::Status LowerSigmoid(Node& node) {
  if (node.Input(0).element == ElementType::kF32) {
    return node.Yield(node.code() == Code::TANH ? FloatTanh(node)
                                                : FloatLogistic(node.builder(), node.Input(0), 1));
  }
  const float inverse_scale = 1 / node.OutputQuantization().scale;
  return EmitTable(node, [&](int32_t x) {
    const float real = node.InputQuantization(0).scale * static_cast<float>(x);
    const float result = node.code() == Code::TANH ? std::tanh(real) : 1 / (1 + std::exp(-real));
    return std::round(result * inverse_scale);
  });
}

absl::StatusOr<Tensor> Requantize(Node& node, const Tensor& input, Quantization quantization) {
  const double ratio = double{quantization.scale} / node.OutputQuantization().scale;
  return Tabulate(node, input, quantization, [&](int32_t x) { return Rescale(x, ratio); });
}

absl::Status LowerQuantize(Node& node) {
  const Tensor& input = node.Input(0);
  if (input.element != ElementType::kF32) {
    return node.Yield(Requantize(node, input, node.InputQuantization(0)));
  }
  if (ElementBytes(node.OutputElement()) != 1) return Invalid("the output must be int8 or uint8");
  const Shape shape = input.shape.empty() ? Shape{1} : input.shape;
  const Tensor thresholds = node.builder().Constant(
      ElementType::kF32, {255},
      tensor::BytesOf(Thresholds(node.OutputQuantization(), node.OutputElement())));
  return node.Emit(tensor::Quantize{.input = input.Reshaped(shape), .thresholds = thresholds},
                   shape, input.shape);
}

absl::Status LowerDequantize(Node& node) {
  const Tensor& input = node.Input(0);
  if (node.OutputElement() != ElementType::kF32) return Invalid("the output must be float32");
  if (input.element == ElementType::kF32) return node.Yield(input);  // A widened float16 constant.
  const Quantization quantization = node.InputQuantization(0);
  std::vector<float> table;
  for (int byte = 0; byte < 256; ++byte) {
    table.push_back(quantization.scale *
                    static_cast<float>(Centered(byte, input.element, quantization)));
  }
  return node.Yield(LookUp(node, input, tensor::BytesOf(table)));
}

}  // namespace sluice::tflite
