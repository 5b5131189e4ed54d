// The shapes in which tuned kernels take a filter's operands.

#ifndef BACKENDS_PORTABLE_FILTER_SHAPES_H_
#define BACKENDS_PORTABLE_FILTER_SHAPES_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "backends/portable/kernel_call.h"
#include "backends/portable/kernels/constants.h"
#include "core/tensor/tensor.h"

namespace sluice::portable {

inline bool IsPadded(const tensor::Slide& slide) { return slide.pad_before + slide.pad_after > 0; }

// For so many taps. One alone has no dilation.
inline SlideConstants SlideConstantsOf(const tensor::Slide& slide, int64_t size) {
  return {static_cast<int32_t>(size), static_cast<int32_t>(slide.stride),
          static_cast<int32_t>(size == 1 ? 1 : slide.dilation),
          static_cast<int32_t>(slide.pad_before)};
}

inline bool IsPointwise(const tensor::Filter& op) {
  return op.weights.shape[1] * op.weights.shape[2] == 1 && !IsPadded(op.rows) &&
         !IsPadded(op.columns) && op.input.shape[1] == op.output.shape[1] &&
         op.input.shape[2] == op.output.shape[2];
}

// A filter over images one pixel wide, as one over images one pixel high, whose taps are
// neighbours.
template <typename Filter>
std::optional<Filter> TransposedToRow(Filter op) {
  if (op.input.shape[2] != 1 || op.weights.shape[2] != 1 || IsPadded(op.columns)) {
    return std::nullopt;
  }
  for (tensor::Tensor* tensor : {&op.input, &op.weights, &op.output}) {
    std::swap(tensor->shape[1], tensor->shape[2]);
  }
  op.columns = std::exchange(op.rows, {});
  return op;
}

// The same filter, with rows as long as they can be: a pointwise one has all its pixels in one.
template <typename Filter>
Filter WithLongRows(Filter op) {
  if (!IsPointwise(op)) return TransposedToRow(op).value_or(op);
  for (tensor::Tensor* image : {&op.input, &op.output}) {
    image->shape = {1, 1, image->Elements() / image->shape[3], image->shape[3]};
  }
  op.rows = op.columns = {};
  return op;
}

inline tensor::Tensor AsRows(const tensor::Tensor& image) {
  return image.Reshaped({image.shape[0], image.shape[1], image.shape[2] * image.shape[3]});
}

// Adds the input as [images, rows, elements of a row], cut on the axes 0, 1 and 2.
inline void AddInputRows(const tensor::Filter& op, KernelCall& call) {
  const int64_t channels = op.input.shape[3];
  call.Image(AsRows(op.input), Mode::kIn,
             {{.dimension = 0, .axis = 0},
              {1, 1, op.rows.stride, op.rows.Span(op.weights.shape[1]), op.rows.pad_before},
              {2, 2, op.columns.stride * channels, op.columns.Span(op.weights.shape[2]) * channels,
               op.columns.pad_before * channels}});
}

}  // namespace sluice::portable

#endif  // BACKENDS_PORTABLE_FILTER_SHAPES_H_
