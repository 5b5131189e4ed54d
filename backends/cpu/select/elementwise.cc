#include "backends/cpu/select/elementwise.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/cpu/kernels/constants.h"
#include "backends/portable/emit.h"
#include "core/tensor/formula.h"

namespace sluice::cpu {
namespace {

using tensor::Binary;
using tensor::Float;
using tensor::FormulaWriter;
using tensor::Int;
using tensor::Tensor;

static_assert(kAddShift == Binary::kAddShift);
constexpr int64_t kAddCycles = 12;  // For a vector of words.

bool EmitFormula(FormulaWriter& writer, Int result, const Tensor& output,
                 const Selection& selection) {
  tensor::Formula formula = writer.Finish(result);
  formula.output = output;
  // It drops an input that is a constant of one value, and with it, what that was broadcast to.
  const auto gives_extent = [&](size_t d) {
    return std::ranges::any_of(formula.inputs,
                               [&](const Tensor& x) { return x.shape[d] == output.shape[d]; });
  };
  for (size_t d = 0; d < output.shape.size(); ++d) {
    if (!gives_extent(d)) return false;
  }
  return Emit(formula, selection);
}

bool IsPlainSum(const Binary& op) {
  const auto is_small = [](tensor::Scale scale) {
    return -kSmallBits <= scale.shift && scale.shift <= 0;
  };
  return (op.kind == Binary::Kind::kAdd || op.kind == Binary::Kind::kSub) &&
         op.output.element == ElementType::kI8 && op.a.shape == op.b.shape &&
         is_small(op.a_scale) && is_small(op.b_scale) && is_small(op.scale);
}

void EmitSum(const Binary& op, const Selection& selection) {
  const AddConstants constants = {.subtracts = op.kind == Binary::Kind::kSub,
                                  .a = {op.a_zero_point, {op.a_scale.multiplier, op.a_scale.shift}},
                                  .b = {op.b_zero_point, {op.b_scale.multiplier, op.b_scale.shift}},
                                  .scale = {op.scale.multiplier, op.scale.shift},
                                  .finish = {op.finish.zero_point, op.finish.min, op.finish.max}};
  const tensor::Shape flat = {op.output.Elements()};
  const int64_t lanes = selection.family.lanes;
  portable::KernelCall(selection.to, "add", constants, flat)
      .Array(op.a.Reshaped(flat), Mode::kIn, {{0, 0}})
      .Array(op.b.Reshaped(flat), Mode::kIn, {{0, 0}})
      .Array(op.output.Reshaped(flat), Mode::kOut, {{0, 0}})
      .InPlace()
      .Granule(lanes * kWordBytes)
      .Emit(flat[0] * kAddCycles / lanes);
}

// As portable::OrderKey.
Int OrderKey(Int bits) { return Select(Less(bits, 0), -(bits & INT32_MAX), bits); }

}  // namespace

bool Emit(const tensor::Formula& op, const Selection& selection) {
  const auto is_long = [](const Tensor& x) { return x.element == ElementType::kI64; };
  if (is_long(op.output) || std::ranges::any_of(op.inputs, is_long)) return false;
  portable::Emit(op, selection.ForPortableDeclaration());
  return true;
}

bool Emit(const Binary& op, const Selection& selection) {
  if (IsPlainSum(op)) {
    EmitSum(op, selection);
    return true;
  }
  FormulaWriter writer;
  const Int a = writer.Read(op.a);
  const Int b = writer.Read(op.b);
  return EmitFormula(writer, ResultOf(op, a, b), op.output, selection);
}

bool Emit(const tensor::Lookup& op, const Selection& selection) {
  if (ElementBytes(op.output.element) == 1) {
    portable::Emit(op, selection.ForPortableDeclaration());
    return true;
  }
  // Vectors gather floats slowly, so only a table that dequantises is taken, as arithmetic.
  const int32_t lowest = op.input.element == ElementType::kI8 ? INT8_MIN : 0;
  const auto entry = [&](int32_t x) { return tensor::ElementAt(op.table, x & UINT8_MAX); };
  int32_t zero_point = lowest;
  while (zero_point < lowest + UINT8_MAX && entry(zero_point) != 0) ++zero_point;
  const float scale = std::abs(tensor::FloatOf(entry(zero_point + (zero_point > lowest ? -1 : 1))));
  const auto dequantised = [&](Int x) { return (ToFloat(x - zero_point) * scale).bits; };
  for (int32_t x = lowest; x <= lowest + UINT8_MAX; ++x) {
    if (dequantised(x).value != entry(x)) return false;
  }
  FormulaWriter writer;
  return EmitFormula(writer, dequantised(writer.Read(op.input)), op.output, selection);
}

// Thresholds are almost evenly spaced, so arithmetic finds the nearest, and one comparison the
// side.
bool Emit(const tensor::Quantize& op, const Selection& selection) {
  std::vector<int32_t> thresholds = op.thresholds.Int32s();
  const auto last = static_cast<int32_t>(thresholds.size() - 1);
  const float lowest = tensor::FloatOf(thresholds[0]);
  const float density = static_cast<float>(last) / (tensor::FloatOf(thresholds[last]) - lowest);
  const auto nearest = [&](Int bits) {
    const Int index = Clamp(ToInteger((Float(bits) - lowest) * density + 0.5F), 0, last);
    return Select(Less(tensor::BitsOf(INFINITY), bits), last, index);  // For a positive NaN.
  };
  // It never falls, so if it is right at the thresholds, it is right between them.
  for (int32_t i = 0; i <= last; ++i) {
    if (nearest(thresholds[i]).value != i) return false;
    thresholds[i] = portable::OrderKey(thresholds[i]);
  }
  FormulaWriter writer;
  const Int x = writer.Read(op.input);
  const Int index = nearest(x);
  const int32_t first = op.output.element == ElementType::kI8 ? INT8_MIN : 0;
  const Int result = index + (first + 1) - Less(OrderKey(x), LookUp(thresholds, index));
  return EmitFormula(writer, result, op.output, selection);
}

}  // namespace sluice::cpu
