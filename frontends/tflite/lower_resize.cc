// Both kinds of resizing become tables that say where each output row and column comes from.

#include <algorithm>
#include <cmath>

#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using tensor::Resize;

// The reference computes this position in floats.
Resize::Tap TapAt(const schema::NearestOptions& options, int32_t input, int32_t output, int32_t i) {
  const int32_t ends = options.align_corners() && output > 1 ? 1 : 0;
  const float scale = static_cast<float>(input - ends) / static_cast<float>(output - ends);
  const float position =
      (static_cast<float>(i) + (options.half_pixel_centers() ? 0.5F : 0)) * scale;
  const float whole = options.align_corners() ? std::round(position) : std::floor(position);
  const int32_t source = std::min(static_cast<int32_t>(whole), input - 1);
  return {source, source, 0};
}

// The reference rounds the scale to ten fraction bits, so positions drift, even past the last one.
Resize::Tap TapAt(const schema::BilinearOptions& options, int32_t input, int32_t output,
                  int32_t i) {
  constexpr int32_t kOne = Resize::kOne;
  const int32_t ends = options.align_corners() && output > 1 ? 1 : 0;
  const int32_t scale = (kOne * (input - ends) + (output - ends) / 2) / (output - ends);
  const int32_t offset = options.half_pixel_centers() ? scale / 2 - kOne / 2 : 0;
  const int32_t position = std::clamp(i * scale + offset, 0, (input - 1) * kOne);
  return {position / kOne, (position + kOne - 1) / kOne, position % kOne};
}

std::vector<Resize::Tap> Taps(const Node& node, int32_t input, int32_t output) {
  std::vector<Resize::Tap> taps;
  for (int32_t i = 0; i < output; ++i) {
    taps.push_back(node.code() == schema::Code::RESIZE_BILINEAR
                       ? TapAt(node.Options<schema::BilinearOptions>(), input, output, i)
                       : TapAt(node.Options<schema::NearestOptions>(), input, output, i));
  }
  return taps;
}

}  // namespace

absl::Status LowerResize(Node& node) {
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 4));
  SLUICE_ASSIGN_OR_RETURN(const Shape size, node.Integers(1, 2));
  const Shape& input = node.Input(0).shape;
  if (std::min(size[0], size[1]) < 1 ||
      std::max({size[0], size[1], input[1], input[2]}) > tensor::kMaxResizeExtent) {
    return Invalid("heights and widths must be from 1 to ", tensor::kMaxResizeExtent);
  }
  SLUICE_RETURN_IF_ERROR(node.builder().Reserve((size[0] + size[1]) * sizeof(Resize::Tap)));
  return node.Emit(Resize{.input = node.Input(0),
                          .rows = Taps(node, input[1], size[0]),
                          .columns = Taps(node, input[2], size[1])},
                   {input[0], size[0], size[1], input[3]});
}

}  // namespace sluice::tflite
