#include "backends/cpu/select/filters.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "backends/cpu/select/blocking.h"
#include "backends/cpu/select/layout.h"
#include "backends/portable/emit.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice::cpu {
namespace {

using tensor::Filter;
using tensor::Tensor;

// What makes a byte unsigned.
constexpr int32_t kUnsignedOffset = 128;

bool IsPadded(const tensor::Slide& slide) { return slide.pad_before + slide.pad_after > 0; }

// Whether the kernel has its types, and whether the staged inputs of any register block, and the
// weights with any block's idle lanes, stay within a buffer's limit.
bool Suits(const Filter& op, int64_t groups) {
  constexpr double kMostPixels = 16;
  constexpr double kMostMergedBytes = 1 << 17;
  constexpr double kMostIdleLanes = 128;
  const auto reach = [](const tensor::Slide& slide, int64_t taps, double outputs) {
    return static_cast<double>(slide.Span(taps) + slide.pad_before) +
           outputs * static_cast<double>(slide.stride);
  };
  const auto outputs = static_cast<double>(op.output.shape[3]);
  const auto channels = static_cast<double>(op.input.shape[3]);
  const double row = reach(op.columns, op.weights.shape[2], kMostPixels) * channels * kWordBytes;
  const double staged = reach(op.rows, op.weights.shape[1], 1) * (row + kMostMergedBytes);
  const double packed = static_cast<double>(op.weights.Elements()) * kWordBytes *
                        (1 + static_cast<double>(groups) * kMostIdleLanes / outputs);
  return op.input.element != ElementType::kI16 && std::max(staged, packed) <= kMaxBufferBytes;
}

Form FormOf(const Filter& op, const Family& family) {
  if (op.input.element == ElementType::kF32) {
    return op.weights.element == ElementType::kF32 ? Form::kFloats : Form::kFloatsByBytes;
  }
  return family.has_byte_products && op.weight_zero_point == 0 && op.weights.IsConstant()
             ? Form::kBytes
             : Form::kHalves;
}

// Register blocks lie along rows, so this makes those as long as it can.
Filter WithLongRows(Filter op) {
  const bool is_pointwise = op.weights.shape[1] * op.weights.shape[2] == 1 && !IsPadded(op.rows) &&
                            !IsPadded(op.columns) && op.input.shape[1] == op.output.shape[1] &&
                            op.input.shape[2] == op.output.shape[2];
  if (is_pointwise) {
    for (Tensor* image : {&op.input, &op.output}) {
      image->shape = {1, 1, image->Elements() / image->shape[3], image->shape[3]};
    }
    op.rows = op.columns = {};
  } else if (op.input.shape[2] == 1 && op.weights.shape[2] == 1 && !IsPadded(op.columns)) {
    for (Tensor* tensor : {&op.input, &op.weights, &op.output}) {
      std::swap(tensor->shape[1], tensor->shape[2]);
    }
    op.columns = std::exchange(op.rows, {});
  }
  return op;
}

void SetStaging(const Filter& op, const Family& family, FilterConstants& c) {
  c.weight_zero_point = op.weight_zero_point;
  if (c.form == Form::kBytes) {
    c.input_offset = family.byte_offset;
    c.padding = static_cast<int32_t>((op.input_zero_point + c.input_offset & 0xFF) * 0x01010101U);
  } else if (c.form == Form::kHalves) {
    c.input_offset = c.is_depthwise != 0 ? kUnsignedOffset : -op.input_zero_point;
    c.padding = (op.input_zero_point + c.input_offset) * 0x00010001;
  }
}

// `weights` is packed, and has a row for each image if they have their own.
void EmitCall(const Filter& op, Blocking blocking, const Tensor& weights,
              const Selection& selection) {
  const auto& [family, saves_memory, to] = selection;
  FilterConstants& c = blocking.constants;
  SetStaging(op, family, c);
  std::string table = PackTable(op, c, family.lanes);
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
  const tensor::Shape& input = op.input.shape;
  portable::KernelCall(to, "filter", c, axes)
      .Image(op.input.Reshaped({input[0], input[1], input[2] * input[3]}), Mode::kIn,
             {{0, 0},
              {1, 1, op.rows.stride, op.rows.Span(c.rows.size), op.rows.pad_before},
              {2, 2, op.columns.stride * input[3], op.columns.Span(c.columns.size) * input[3],
               op.columns.pad_before * input[3]}})
      .Array(weights, Mode::kIn, {parts(weights.Bytes(), c.image_weight_bytes == 0 ? 3 : 0)})
      .Array(to.emitter.Constant("table", ElementType::kI8, {table_bytes}, std::move(table)),
             Mode::kIn, {parts(table_bytes, 3)})
      .Image(op.output, Mode::kOut, {{0, 0}, {1, 1}, {2, 2}, {3, 3, channels, channels}})
      .Array(to.emitter.Alloc("staged", ElementType::kI8, {blocking.staged_bytes}), Mode::kScratch)
      .TileStarts({1, 2})
      .Granules({1, 1, int64_t{c.pixels} * c.merged_pixels, 1})
      .Emit(blocking.cycles);
}

void EmitWithConstantWeights(const Filter& given, bool is_depthwise, const Selection& selection) {
  const auto& [family, saves_memory, to] = selection;
  const Filter op = WithLongRows(given);
  const Blocking blocking =
      ChooseBlocking(op, is_depthwise, FormOf(op, family), family, saves_memory);
  std::string packed = PackWeights(op, blocking, family.lanes);
  const tensor::Shape shape = {std::ssize(packed)};
  EmitCall(op, blocking, to.emitter.Constant("weights", ElementType::kI8, shape, std::move(packed)),
           selection);
}

// Each input channel as a group.
void EmitAsGroups(Filter op, const Selection& selection) {
  const int64_t outputs = op.output.shape[3];
  const int64_t taps = op.weights.Elements() / outputs;
  const int64_t bytes = ElementBytes(op.weights.element);
  std::string weights;
  for (int64_t i = 0; i < outputs * taps; ++i) {
    weights += op.weights.data.substr((i % taps * outputs + i / taps) * bytes, bytes);
  }
  op.weights.data = weights;
  std::swap(op.weights.shape[0], op.weights.shape[3]);
  EmitWithConstantWeights(op, /*is_depthwise=*/false, selection);
}

}  // namespace

bool Emit(const tensor::Conv& op, const Selection& selection) {
  if (!Suits(op, op.Groups())) return false;
  // From one channel to one, the two kinds of filter are the same, and this fills its lanes.
  const bool is_single = op.input.shape[3] == 1 && op.output.shape[3] == 1;
  EmitWithConstantWeights(op, is_single, selection);
  return true;
}

bool Emit(const tensor::Depthwise& op, const Selection& selection) {
  const int64_t multiplier = op.Multiplier();
  if (2 * multiplier > selection.family.lanes) {
    if (!Suits(op, op.input.shape[3])) return false;
    EmitAsGroups(op, selection);
    return true;
  }
  Filter repeated = op;
  repeated.input.shape[3] *= multiplier;
  if (!Suits(repeated, 1) || repeated.input.Bytes() > kMaxBufferBytes) return false;
  const int64_t elements = op.input.Elements();
  repeated.input = portable::Expanded(op.input.Reshaped({elements, 1}), {elements, multiplier},
                                      selection.Portable())
                       .Reshaped(repeated.input.shape);
  EmitWithConstantWeights(repeated, /*is_depthwise=*/true, selection);
  return true;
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
  if (!Suits(conv, 1)) return false;
  const Form form = FormOf(conv, family);
  Blocking blocking = ChooseBlocking(conv, /*is_depthwise=*/false, form, family, saves_memory);
  const int64_t block = blocking.constants.vectors * family.lanes;
  const int64_t matrix_bytes = RoundUp(columns, block) * blocking.Steps() * WeightBytes(form);
  if (batches * matrix_bytes > kMaxBufferBytes) return false;
  blocking.constants.image_weight_bytes = static_cast<int32_t>(matrix_bytes);

  const Tensor packed = to.emitter.Alloc("packed", ElementType::kI8, {batches, matrix_bytes});
  const PackConstants constants = {
      static_cast<int32_t>(columns), static_cast<int32_t>(depth * ElementBytes(op.b.element)),
      WeightBytes(form), static_cast<int32_t>(block), is_float ? 0 : op.b_zero_point};
  portable::KernelCall(to, "pack", constants, {batches})
      .Array(op.b, Mode::kIn, {{0, 0}})
      .Array(packed, Mode::kOut, {{0, 0}})
      .Emit(packed.Bytes() / WeightBytes(form));
  EmitCall(conv, blocking, packed.Reshaped({packed.Bytes()}), selection);
  return true;
}

}  // namespace sluice::cpu
