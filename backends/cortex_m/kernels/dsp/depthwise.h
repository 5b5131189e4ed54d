// How the DSP extension's depthwise kernel walks along a row, which decides the order of its
// weights.
//
// A step reads `stride` new columns of one channel, and adds their products to every sum that is
// open: for a 3x3 filter at a stride of 1, three values go into three sums. Then the oldest sum is
// finished. Neighbouring values are packed in pairs, for SMLAD.
//
// At a stride of 1, a dilation of d is d walks without one, each over every d-th column.

#ifndef BACKENDS_CORTEX_M_KERNELS_DSP_DEPTHWISE_H_
#define BACKENDS_CORTEX_M_KERNELS_DSP_DEPTHWISE_H_

#include <stdint.h>

#include "backends/cortex_m/kernels/constants.h"

namespace sluice::cortex_m {

// These bound the stack.
inline constexpr int32_t kMaxOpenSums = 32;
inline constexpr int32_t kMaxStepValues = 49;

struct Walk {
  [[gnu::always_inline]] constexpr explicit Walk(const DepthwiseConstants& constants)
      : c(constants),
        columns(c.columns.stride < Span(c.columns) ? c.columns.stride : Span(c.columns)),
        sums((Span(c.columns) + c.columns.stride - 1) / c.columns.stride) {}

  // Value i of a step is in row i % rows of the step's column i / rows.
  [[gnu::always_inline]] constexpr int32_t Values() const { return columns * c.rows.size; }

  // Where a step's columns start in the window of the sum that has had `age` steps before. The last
  // step ends with the window, so the first may start before it.
  [[gnu::always_inline]] constexpr int32_t Start(int32_t age) const {
    return Span(c.columns) - columns - (sums - 1 - age) * c.columns.stride;
  }

  // The filter's tap that multiplies a value for that sum, or -1.
  [[gnu::always_inline]] constexpr int32_t Tap(int32_t age, int32_t value) const {
    const int32_t offset = Start(age) + value / c.rows.size;
    if (value >= Values() || offset < 0 || offset % c.columns.dilation != 0) return -1;
    return value % c.rows.size * c.columns.size + offset / c.columns.dilation;
  }

  // Calls `product(age, value, slot, count)` for each value, or pair of values, that has a tap. The
  // weights are halfwords in numbered slots: pairs from the first on, single ones from the last.
  template <typename Product>
  [[gnu::always_inline]] constexpr void ForEachProduct(const Product& product) const {
    int32_t pair_slot = 0;
    int32_t single_slot = c.Taps();
    const int32_t pairs = (Values() + 1) / 2;
#ifdef __thumb__
#pragma clang loop unroll(full)
#endif
    for (int32_t i = 0; i < pairs * sums; ++i) {
      const int32_t age = sums - 1 - i % sums;
      const int32_t value = i / sums * 2;
      const bool has_first = Tap(age, value) >= 0;
      const bool has_second = Tap(age, value + 1) >= 0;
      if (has_first && has_second) {
        product(age, value, pair_slot, 2);
        pair_slot += 2;
      } else if (has_first || has_second) {
        product(age, has_first ? value : value + 1, --single_slot, 1);
      }
    }
  }

  // A channel's weights are bytes, of which each word unpacks to two pairs of slots. Its entry of
  // the table follows them.
  [[gnu::always_inline]] constexpr int32_t WeightWords() const { return (c.Taps() + 3) / 4; }
  [[gnu::always_inline]] static constexpr int32_t ByteOf(int32_t slot) {
    return slot / 4 * 4 + slot % 2 * 2 + slot / 2 % 2;
  }

  const DepthwiseConstants& c;
  int32_t columns;  // That a step reads.
  int32_t sums;     // That are open.
};

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_KERNELS_DSP_DEPTHWISE_H_
