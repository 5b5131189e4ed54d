// tensor::Resize, a vector of channels at a time.

#ifndef BACKENDS_HEXAGON_KERNELS_RESIZE_H_
#define BACKENDS_HEXAGON_KERNELS_RESIZE_H_

#include <stdint.h>

namespace sluice::hexagon {

struct ResizeTap {
  int32_t low;
  int32_t high;
  int32_t weight;
};

inline constexpr int32_t kResizeWeightBits = 10;

// The taps of the output's columns follow, then those of its rows.
struct ResizeConstants {
  int32_t width;
  int32_t channels;
  int32_t output_width;
  int32_t blends;
  // The input's window on rows (see core/ir/tiling.h).
  int32_t step;
  int32_t pad;
  int32_t divisor;
};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_RESIZE_H_
