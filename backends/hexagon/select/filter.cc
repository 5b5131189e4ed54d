#include "backends/hexagon/select/filter.h"

#include <algorithm>

#include "backends/hexagon/select/declare.h"
#include "backends/hexagon/select/rates.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice::hexagon {
namespace {

bool IsPointwise(int64_t taps, const tensor::Slide& slide) {
  return taps == 1 && slide.stride == 1 && slide.pad_before == 0 && slide.pad_after == 0;
}

}  // namespace

bool IsFlat(const tensor::Conv& conv) {
  return conv.input.shape[2] == 1 && IsPointwise(conv.weights.shape[2], conv.columns);
}

bool IsPointwise(const tensor::Conv& conv) {
  return IsPointwise(conv.weights.shape[1], conv.rows) &&
         IsPointwise(conv.weights.shape[2], conv.columns);
}

PatchConstants GeometryOf(const tensor::Conv& conv, bool flat) {
  PatchConstants k{};
  k.flat = flat;
  k.width = conv.input.shape[2];
  k.channels = conv.input.shape[3];
  k.output_width = conv.output.shape[2];
  k.row_stride = conv.rows.stride;
  k.row_span = conv.rows.Span(conv.weights.shape[1]);
  k.pad_top = conv.rows.pad_before;
  k.pad_left = conv.columns.pad_before;
  k.pad_value = conv.input_zero_point + 128;
  return k;
}

Estimate StagingOf(const PatchConstants& k, int64_t bytes) {
  const int unaligned = (k.aligned_input == 0 ? 1 : 0) + (k.aligned_patch == 0 ? 1 : 0);
  return DivideUp(bytes, kVectorBytes) * (kStagedVector + unaligned * kStagedUnaligned);
}

std::vector<uint32_t> FoldedBiases(const tensor::Conv& conv, int32_t zero) {
  const int64_t window = conv.weights.Elements() / conv.output.shape[3];
  const char* weight = conv.weights.data.data();
  std::vector<uint32_t> folded;
  const bool is_wide = conv.input.element == ElementType::kI16;
  for (const int32_t bias :
       is_wide ? std::vector<int32_t>(conv.scales.size()) : conv.bias.Int32s()) {
    uint32_t sum = 0;
    for (int64_t i = 0; i < window; ++i, ++weight) {
      sum += static_cast<int8_t>(*weight) - conv.weight_zero_point;
    }
    folded.push_back(bias - sum * zero);
  }
  return folded;
}

int32_t StoredShift(const tensor::Scale& scale) {
  return scale.multiplier == 0 ? 0 : -scale.shift - 1;
}

Requantisation RequantisationOf(std::span<const tensor::Scale> scales,
                                const tensor::Output& finish) {
  const bool per_channel = std::ranges::count(scales, scales[0]) != std::ssize(scales);
  const auto shifts_right = [](const tensor::Scale& scale) { return StoredShift(scale) >= 0; };
  return {.per_channel = per_channel,
          .multiplier = per_channel ? 0 : scales[0].multiplier,
          .shift = per_channel ? 0 : StoredShift(scales[0]),
          .shifts = std::ranges::all_of(scales, shifts_right) ? Requantisation::kRight
                    : std::ranges::count(scales, 0, &tensor::Scale::shift) == std::ssize(scales)
                        ? Requantisation::kNone
                        : Requantisation::kAny,
          .zero_point = finish.zero_point,
          .min = finish.min,
          .max = finish.max};
}

tensor::Tensor AsRows(const tensor::Tensor& image) {
  const tensor::Shape& shape = image.shape;
  return AsBytes(image, {shape[0], shape[1], image.Bytes() / shape[0] / shape[1]});
}

ExternParam InputRowsParam(const tensor::Filter& filter) {
  ExternParam param = BytesParam(Mode::kIn, AsRows(filter.input).shape,
                                 {{.dimension = 0, .axis = 0},
                                  {.dimension = 1,
                                   .axis = 1,
                                   .step = filter.rows.stride,
                                   .span = filter.rows.Span(filter.weights.shape[1]),
                                   .pad = filter.rows.pad_before}});
  param.strided = true;
  return param;
}

ExternParam OutputRowsParam(const tensor::Filter& filter) {
  ExternParam param = BytesParam(Mode::kOut, AsRows(filter.output).shape,
                                 {{.dimension = 0, .axis = 0}, {.dimension = 1, .axis = 1}});
  param.strided = true;
  return param;
}

bool HasModestGeometry(const tensor::Filter& filter) {
  const auto reach = [](int64_t extent, const tensor::Slide& slide) {
    return static_cast<double>(extent + slide.pad_before + slide.pad_after + slide.stride +
                               slide.dilation);
  };
  const auto channels = static_cast<double>(WithByteChannels(filter.input).shape[3]);
  const double row_bytes = reach(filter.input.shape[2], filter.columns) * channels;
  const double window_bytes =
      reach(filter.columns.Span(filter.weights.shape[2]), filter.columns) * channels;
  return window_bytes <= kMaxAlign / 2.0 &&
         row_bytes * reach(filter.input.shape[1], filter.rows) <= kMaxBufferBytes / 4.0;
}

}  // namespace sluice::hexagon
