// Functions of one element.

#include <cmath>
#include <optional>

#include "core/ir/status_macros.h"
#include "frontends/graph/fixed_math.h"
#include "frontends/graph/float_math.h"
#include "frontends/graph/operators.h"
#include "frontends/graph/quantization.h"

namespace sluice::graph {
namespace {

using enum ElementType;
using enum Unary;

// Float functions that IR version 1 can express use its operators, which every plugin knows.
Result WithConstant(Builder& builder, const Tensor& input, Arithmetic kind, float constant,
                    Bounds bounds = {}) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor b, builder.Filled(kF32, {}, tensor::BitsOf(constant)));
  return Combine(builder, kind, {input}, {b}, {}, {bounds});
}

// 1 / (1 + exp(-slope * x)) is the first of softmax(slope * x, 0).
Result FloatLogistic(Builder& builder, const Tensor& input, float slope) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor pairs,
                          Pad(builder, input.Reshaped({input.Elements(), 1}), {0, 0, 0, 1}, 0));
  SLUICE_ASSIGN_OR_RETURN(const Tensor odds, Softmax(builder, {pairs}, slope, {}));
  SLUICE_ASSIGN_OR_RETURN(const Tensor first, SliceAxis(builder, odds, 1, 0, 1));
  return first.Reshaped(input.shape);
}

Result FloatTanh(Builder& builder, const Tensor& input) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor unit, FloatLogistic(builder, input, 2));
  SLUICE_ASSIGN_OR_RETURN(const Tensor doubled,
                          WithConstant(builder, unit, Arithmetic::kMultiply, 2));
  return WithConstant(builder, doubled, Arithmetic::kSubtract, 1);
}

Result FloatHardSwish(Builder& builder, const Tensor& input) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor ramp,
                          WithConstant(builder, input, Arithmetic::kAdd, 3, {0, 6}));
  SLUICE_ASSIGN_OR_RETURN(const Tensor gate,
                          WithConstant(builder, ramp, Arithmetic::kMultiply, 1.0F / 6));
  return Combine(builder, Arithmetic::kMultiply, {input}, {gate}, {});
}

Float OfFloat(Unary function, Float x) {
  switch (function) {
    case kAbs:
      return Abs(x);
    case kExp:
      return Exp(x);
    case kGelu:
      return Gelu(x);
    case kGeluByTanh:
      return GeluByTanh(x);
    case kInverseSqrt:
      return InverseSqrt(x);
    case kLog:
      return Log(x);
    case kLogistic:
      return Logistic(x);
    case kTanh:
      return Tanh(x);
    case kSqrt:
      return Sqrt(x);
    default:
      return x * x;
  }
}

Result ApplyToFloats(Builder& builder, Unary function, const Tensor& input) {
  // A model with a loop needs version 2 anyway.
  if (function == kLogistic && !builder.InLoop()) return FloatLogistic(builder, input, 1);
  if (function == kTanh && !builder.InLoop()) return FloatTanh(builder, input);
  if (function == kHardSwish) return FloatHardSwish(builder, input);
  if (function == kNegate) return WithConstant(builder, input, Arithmetic::kMultiply, -1);
  return Map(builder, input, kF32, [&](Int x) { return OfFloat(function, Float(x)).bits; });
}

// What the reference makes its tables of. Where a function has no value, it takes an end of the
// output's range.
float RealValue(Unary function, float x, Type output) {
  const auto real = [&](int32_t stored) {
    return static_cast<float>(stored - output.quantization.zero_point) * output.quantization.scale;
  };
  switch (function) {
    case kExp:
      return std::exp(x);
    case kGelu:
      return 0.5F * x * std::erfc(x * -kSqrtHalf);
    case kGeluByTanh:
      return 0.5F * x * (1 + std::tanh(kGeluSlope * (x + kGeluCubic * x * x * x)));
    case kInverseSqrt:
      return x > 0 ? 1 / std::sqrt(x) : real(Highest(output.element));
    case kLog:
      return x > 0 ? std::log(x) : real(Lowest(output.element));
    case kLogistic:
      return 1 / (1 + std::exp(-x));
    case kTanh:
      return std::tanh(x);
    case kSqrt:
      return std::sqrt(std::fmax(x, 0.0F));
    default:
      return function == kNegate ? -x : x * x;
  }
}

// An i16 in the steps of TabulatedLogistic. A scale of 2^-12 is exact, and for tanh, so is 2^-11.
Int InTableSteps(Int x, float scale, bool is_tanh) {
  const std::optional<int> power = Log2Of(scale);
  if (power == -12 || (is_tanh && power == -11)) return x * (3 << (*power + 12));
  double multiplier = scale * 12288.0;
  int shift = 0;
  for (; multiplier <= INT16_MAX / 2.0 && shift <= 30; ++shift) multiplier *= 2;
  return (x * static_cast<int32_t>(std::fmin(multiplier, UINT16_MAX)) +
          (shift > 0 ? 1 << (shift - 1) : 0)) >>
         shift;
}

// Of a byte less its zero point. The reference keeps 20 fraction bits between its two steps.
Int InverseSqrtOfByte(Int x, float input_scale, float output_scale) {
  constexpr int kBits = 20;
  if (x.value <= 0) return INT16_MAX;
  const Factor root = InverseSqrtOf(x);
  const tensor::Scale scale = ToScale(1.0 / (std::sqrt(input_scale) * output_scale));
  return Times(Times(1, {root.multiplier, root.shift - kBits}),
               {scale.multiplier, std::min(kBits - scale.shift, 31)});
}

// Of the input less its zero point, and less the output's.
Int OfQuantised(Unary function, Int x, const Value& input, Type output) {
  const float from = input.quantization.scale;
  const float to = output.quantization.scale;
  if (function == kAbs) return from == to ? Abs(x) : Rescale(Abs(x), ToScale(from / to));
  if (input.element == kI16) {
    if (function == kLogistic) return TabulatedLogistic(InTableSteps(x, from, false));
    if (function == kTanh) return TabulatedTanh(InTableSteps(x, from, true));
    const auto real = [&](float value) { return RealValue(function, value, output); };
    return Interpolate(SampleFunction<float>(from, 0, to, real), SaturateTo16(x));
  }
  if (function == kHardSwish) return HardSwish(x, from, to);
  if (function == kInverseSqrt) return InverseSqrtOfByte(x, from, to);
  return Round(RealValue(function, from * static_cast<float>(x.value), output) * (1 / to));
}

// `function` takes the input and gives the output, each less its zero point.
Result MapQuantised(Builder& builder, const Value& input, Type output, Bounds bounds,
                    absl::FunctionRef<Int(Int)> function) {
  if (!IsQuantised(output.element)) return Invalid("the output must be quantised, as the input is");
  const tensor::Output finish = FinishOf(output, bounds);
  return Map(builder, input, output.element,
             [&](Int x) { return Finished(function(x - input.quantization.zero_point), finish); });
}

}  // namespace

Result ApplyFunction(Builder& builder, Unary function, const Value& input, Type output) {
  if (input.element == kF32) return ApplyToFloats(builder, function, input);
  if (!IsQuantised(input.element)) {
    if (function != kAbs && function != kNegate && function != kSquare) {
      return Invalid("the input must be floats, or quantised");
    }
    return Map(builder, input, input.element, [&](Int x) {
      return function == kAbs ? Abs(x) : function == kNegate ? -x : x * x;
    });
  }
  if (input.element == kI16 &&
      (input.quantization.zero_point != 0 || output.quantization.zero_point != 0)) {
    return Invalid("the zero points of int16 must be 0");
  }
  const bool gives_q15 = input.element == kI16 && (function == kLogistic || function == kTanh);
  if (gives_q15 && Log2Of(output.quantization.scale) != -15) {
    return Invalid("the output must have the scale 1/32768");
  }
  if (input.element == kI16 && function == kHardSwish) return Invalid("the input must be int8");
  return MapQuantised(builder, input, output, {},
                      [&](Int x) { return OfQuantised(function, x, input, output); });
}

Result Clip(Builder& builder, const Value& input, Type output, Bounds bounds) {
  if (input.element == kF32) return WithConstant(builder, input, Arithmetic::kAdd, 0, bounds);
  const tensor::Scale scale = ToScale(input.quantization.scale / output.quantization.scale);
  return MapQuantised(builder, input, output, bounds, [&](Int x) { return Rescale(x, scale); });
}

Result LeakyRelu(Builder& builder, const Value& input, Type output, float alpha) {
  if (!std::isfinite(alpha)) return Invalid("alpha is ", alpha);
  if (input.element == kF32) return WithConstant(builder, input, Arithmetic::kPrelu, alpha);
  const float from = input.quantization.scale;
  const float to = output.quantization.scale;
  tensor::Scale leak = ToScale(std::abs(from * alpha / to));
  if (alpha < 0) leak.multiplier = -leak.multiplier;
  return MapQuantised(builder, input, output, {}, [&](Int x) {
    return Select(Less(x, 0), Rescale(x, leak), Rescale(x, ToScale(from / to)));
  });
}

}  // namespace sluice::graph
