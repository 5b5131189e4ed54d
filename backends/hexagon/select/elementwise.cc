#include "backends/hexagon/select/elementwise.h"

#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "backends/hexagon/kernels/elementwise.h"
#include "backends/hexagon/select/declare.h"
#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/gather.h"
#include "backends/hexagon/select/linear_form.h"
#include "core/ir/integers.h"

namespace sluice::hexagon {
namespace {

using tensor::Binary;
using tensor::Shape;
using tensor::Tensor;

// In packets, as measured on the generated code.
constexpr int64_t kCallCycles = 25;
constexpr int64_t kLookupCycles = 8;
constexpr int64_t kExactCycles = 24;

// Tiles start on multiples of a period, so a long one would not fit a small VTCM.
constexpr int64_t kMaxPeriod = 4096;

Tensor Flat(const Tensor& tensor) { return tensor.Reshaped({tensor.Elements()}); }

ExternParam FlatParam(Mode mode, int64_t bytes, bool tiled = true) {
  ExternParam param = BytesParam(mode, {kDynamic}, std::vector<Window>(tiled ? 1 : 0));
  param.align = kVectorBytes;
  if (mode == Mode::kIn) param.overread = Modulo(-bytes, kVectorBytes);
  return param;
}

void Call(Extern callee, std::vector<View> views, int64_t bytes, int64_t granule,
          int64_t vector_cycles, tensor::Emitter& emitter) {
  callee.attributes.Set(attr::kGranules, std::vector<int64_t>{granule});
  emitter.Call(std::move(callee), std::move(views), {}, {bytes},
               DivideUp(bytes, kVectorBytes) * vector_cycles);
}

// The whole vectors after which an operand that is one row of the output repeats, or 0.
int64_t PeriodOf(const Tensor& operand, const Tensor& output) {
  if (operand.shape.size() > 2 || operand.shape[0] != 1) return 0;
  const int64_t period = std::lcm(operand.Elements(), int64_t{kVectorBytes});
  return period <= kMaxPeriod && period < output.Elements() ? period : 0;
}

// Broadcasts an operand to a period, or else to the output's shape.
std::optional<Tensor> Broadcast(Tensor operand, Shape shape, int64_t period,
                                tensor::Emitter& emitter) {
  if (period != 0) {
    operand = operand.Reshaped({1, operand.Elements()});
    shape = {period / operand.Elements(), operand.Elements()};
  }
  if (operand.shape == shape) return Flat(operand);
  auto repeat = tensor::Rearrange::Identity(operand);
  for (size_t d = 0; d < shape.size(); ++d) repeat.steps[d] = operand.shape[d] == shape[d] ? 1 : 0;
  repeat.output = emitter.Alloc("broadcast", operand.element, shape);
  if (!EmitRearrange(repeat, emitter)) return std::nullopt;
  return Flat(repeat.output);
}

std::optional<BinaryConstants> ArithmeticOf(const Binary& op) {
  BinaryConstants k = {.kind = static_cast<BinaryConstants::Kind>(op.kind),
                       .a = {op.a_zero_point, op.a_scale.multiplier, -op.a_scale.shift},
                       .b = {op.b_zero_point, op.b_scale.multiplier, -op.b_scale.shift},
                       .requantisation = RequantisationOf({&op.scale, 1}, op.finish),
                       .positive = RequantisationOf({&op.a_scale, 1}, op.finish)};
  if (op.kind != Binary::Kind::kAdd && op.kind != Binary::Kind::kSub) return k;
  if (k.a.shift < 0 || k.b.shift < 0) return std::nullopt;
  if (const std::optional<LinearForm> form = FindLinearForm(op)) {
    k.kind = BinaryConstants::kLinear;
    k.linear = *form;
  }
  return k;
}

}  // namespace

bool EmitBinary(const Binary& op, tensor::Emitter& emitter) {
  if (op.output.element != ElementType::kI8) return false;
  std::optional<BinaryConstants> k = ArithmeticOf(op);
  if (!k) return false;
  const Binary simple = tensor::Collapsed(op);
  const int64_t bytes = op.output.Elements();
  k->ragged = bytes % kVectorBytes != 0;
  k->b_period = PeriodOf(simple.b, simple.output);
  k->a_period = k->b_period != 0 ? 0 : PeriodOf(simple.a, simple.output);
  const std::optional<Tensor> a = Broadcast(simple.a, simple.output.shape, k->a_period, emitter);
  const std::optional<Tensor> b = Broadcast(simple.b, simple.output.shape, k->b_period, emitter);
  if (!a || !b) return false;

  ExternParam output = FlatParam(Mode::kOut, bytes);
  if (k->a_period == 0) output.in_place.push_back(0);
  if (k->b_period == 0) output.in_place.push_back(1);
  const int64_t period = k->a_period + k->b_period;
  const int64_t cycles = k->kind == BinaryConstants::kLinear
                             ? 1 + 2 * k->linear.digit_count + k->linear.exception_count
                             : kExactCycles;
  Call(DeclareKernel("hvx_binary", FieldsOf(*k),
                     {FlatParam(Mode::kIn, a->Bytes(), k->a_period == 0),
                      FlatParam(Mode::kIn, b->Bytes(), k->b_period == 0), output},
                     kCallCycles),
       {emitter.In(*a), emitter.In(*b), emitter.Out(Flat(op.output))}, bytes,
       period != 0 ? period : kVectorBytes, cycles, emitter);
  return true;
}

bool EmitLookup(const tensor::Lookup& op, tensor::Emitter& emitter) {
  if (ElementBytes(op.output.element) != 1) return false;
  const int64_t bytes = op.output.Bytes();
  ExternParam table = BytesParam(Mode::kIn, op.table.shape, {});
  table.align = kVectorBytes;
  ExternParam output = FlatParam(Mode::kOut, bytes);
  output.in_place = {0};
  Call(DeclareKernel("hvx_lookup", FieldsOf(LookupConstants{bytes % kVectorBytes != 0}),
                     {FlatParam(Mode::kIn, bytes), table, output}, kCallCycles),
       {emitter.In(AsBytes(op.input, {bytes})), emitter.In(AsBytes(op.table, op.table.shape)),
        emitter.Out(AsBytes(op.output, {bytes}))},
       bytes, kVectorBytes, kLookupCycles, emitter);
  return true;
}

}  // namespace sluice::hexagon
