#include "backends/cpu/select/filters.h"

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backends/cpu/select/blocking.h"
#include "backends/cpu/select/layout.h"
#include "backends/portable/emit.h"
#include "backends/portable/filter_shapes.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice::cpu {
namespace {

using tensor::Filter;
using tensor::Tensor;

// `weights` is packed, and has a row for each image if they have their own.
void EmitCall(const Filter& op, Blocking blocking, const Tensor& weights,
              const Selection& selection) {
  const auto& [family, saves_memory, to] = selection;
  FilterConstants& c = blocking.constants;
  auto [table, finishing] = PackTable(op, c, family.lanes);
  c.finishing = finishing;
  const auto table_bytes = std::ssize(table);

  // A point of the last axis is a block of channels, or all of them.
  const int64_t outputs = op.output.shape[3];
  const bool cuts_channels =
      c.is_depthwise == 0 && c.group_outputs == outputs && c.image_weight_bytes == 0;
  const int64_t channels = cuts_channels ? c.vectors * family.lanes : outputs;
  tensor::Shape axes = op.output.shape;
  axes[3] = DivideUp(outputs, channels);
  const auto parts = [&](int64_t bytes, int64_t axis) {
    return Window{0, axis, bytes / axes[axis], bytes / axes[axis]};
  };
  portable::KernelCall call(to, "filter", c, axes);
  portable::AddInputRows(op, call);
  call.Array(weights, Mode::kIn, {parts(weights.Bytes(), c.image_weight_bytes == 0 ? 3 : 0)})
      .Array(to.emitter.Constant("table", ElementType::kI8, {table_bytes}, std::move(table)),
             Mode::kIn, {parts(table_bytes, 3)})
      .Image(op.output, Mode::kOut, {{0, 0}, {1, 1}, {2, 2}, {3, 3, channels, channels}})
      .Array(to.emitter.Alloc("staged", ElementType::kI8, {blocking.staged_bytes}), Mode::kScratch)
      .TileStarts({1, 2})
      .Granules({1, 1, int64_t{c.pixels} * c.merged_pixels, 1})
      .Emit(blocking.cycles);
}

// A depthwise layer's input is first repeated `multiplier` times, which `given` already shows.
bool EmitWithConstantWeights(const Filter& given, bool is_depthwise, const Selection& selection,
                             int64_t multiplier = 1) {
  const auto& [family, saves_memory, to] = selection;
  Filter op = portable::WithLongRows(given);
  const std::optional<Blocking> blocking = ChooseBlocking(op, is_depthwise, family, saves_memory);
  if (!blocking) return false;
  const int64_t elements = op.input.Elements() / multiplier;
  Tensor once = op.input;
  once.shape = {elements, 1};
  op.input = portable::Expanded(once, {elements, multiplier}, selection.ForPortableKernels())
                 .Reshaped(op.input.shape);
  EmitCall(op, *blocking,
           to.emitter.Constant("weights", ElementType::kI8, {blocking->weight_bytes},
                               PackWeights(op, *blocking, family.lanes)),
           selection);
  return true;
}

// Each input channel as a group.
bool EmitAsGroups(Filter op, const Selection& selection) {
  const int64_t outputs = op.output.shape[3];
  const int64_t taps = op.weights.Elements() / outputs;
  const int64_t bytes = ElementBytes(op.weights.element);
  std::string weights;
  for (int64_t i = 0; i < outputs * taps; ++i) {
    weights += op.weights.data.substr((i % taps * outputs + i / taps) * bytes, bytes);
  }
  op.weights.data = weights;
  std::swap(op.weights.shape[0], op.weights.shape[3]);
  return EmitWithConstantWeights(op, /*is_depthwise=*/false, selection);
}

}  // namespace

bool Emit(const tensor::Conv& op, const Selection& selection) {
  // From one channel to one, the two kinds of filter are the same, and this fills its lanes.
  const bool is_single = op.input.shape[3] == 1 && op.output.shape[3] == 1;
  return EmitWithConstantWeights(op, is_single, selection);
}

bool Emit(const tensor::Depthwise& op, const Selection& selection) {
  const int64_t multiplier = op.Multiplier();
  if (2 * multiplier > selection.family.lanes) return EmitAsGroups(op, selection);
  Filter repeated = op;
  repeated.input.shape[3] *= multiplier;
  return repeated.input.Bytes() <= kMaxBufferBytes &&
         EmitWithConstantWeights(repeated, /*is_depthwise=*/true, selection, multiplier);
}

// As a 1x1 convolution, whose weights a first call packs from each matrix of `b`.
bool Emit(const tensor::MatMul& op, const Selection& selection) {
  const auto& [family, saves_memory, to] = selection;
  const int64_t batches = op.a.shape[0];
  const int64_t rows = op.a.shape[1];
  const int64_t depth = op.a.shape[2];
  const int64_t columns = op.b.shape[1];
  const bool is_float = op.a.element == ElementType::kF32;
  const std::string zeros(columns * kWordBytes, 0);
  const Filter conv = {.input = op.a.Reshaped({batches, 1, rows, depth}),
                       .weights = {.element = op.b.element, .shape = {columns, 1, 1, depth}},
                       .bias = {.element = is_float ? ElementType::kF32 : ElementType::kI32,
                                .shape = {columns},
                                .data = zeros},
                       .output = op.output.Reshaped({batches, 1, rows, columns}),
                       .input_zero_point = op.a_zero_point,
                       .weight_zero_point = op.b_zero_point,
                       .scales = std::vector(is_float ? 0 : columns, op.scale),
                       .finish = is_float
                                     ? tensor::Output{.float_min = -INFINITY, .float_max = INFINITY}
                                     : op.finish};
  std::optional<Blocking> blocking =
      ChooseBlocking(conv, /*is_depthwise=*/false, family, saves_memory);
  if (!blocking || batches * blocking->weight_bytes > kMaxBufferBytes) return false;
  const Form form = blocking->constants.form;
  const int64_t block = blocking->constants.vectors * family.lanes;
  const int64_t matrix_bytes = blocking->weight_bytes;
  blocking->constants.image_weight_bytes = static_cast<int32_t>(matrix_bytes);

  const Tensor packed = to.emitter.Alloc("packed", ElementType::kI8, {batches, matrix_bytes});
  const PackConstants constants = {
      static_cast<int32_t>(columns), static_cast<int32_t>(depth * ElementBytes(op.b.element)),
      WeightBytes(form), static_cast<int32_t>(block), is_float ? 0 : op.b_zero_point};
  portable::KernelCall(to, "pack", constants, {batches})
      .Array(op.b, Mode::kIn, {{0, 0}})
      .Array(packed, Mode::kOut, {{0, 0}})
      .Emit(packed.Bytes() / WeightBytes(form));
  EmitCall(conv, *blocking, packed.Reshaped({packed.Bytes()}), selection);
  return true;
}

}  // namespace sluice::cpu
