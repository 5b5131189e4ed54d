// The division of a quantised softmax.

#ifndef BACKENDS_PORTABLE_KERNELS_SOFTMAX_H_
#define BACKENDS_PORTABLE_KERNELS_SOFTMAX_H_

#include "backends/portable/kernels/common.h"

namespace sluice::portable {

// Of the sum of a row's exponentials.
inline constexpr int kSumIntegerBits = 12;
// With a sum of 512 or more, every probability rounds to 0.
inline constexpr uint32_t kLargeSum = uint32_t{512} << (31 - kSumIntegerBits);

// 1 / x in Q31, for x in [1, 2) in unsigned Q31: three of Newton's steps from 48/17 - 32/17 * x/2.
SLUICE_INLINE int32_t FixedReciprocal(uint32_t x) {
  const auto half = static_cast<int32_t>(x / 2);
  int32_t inverse = 1515870810 + tensor::MultiplyQ31(half, -1010580540);  // Of `half`, in Q29.
  for (int step = 0; step < 3; ++step) {
    inverse += 4 * tensor::MultiplyQ31(inverse, (1 << 29) - tensor::MultiplyQ31(half, inverse));
  }
  return inverse >= 1 << 30 ? INT32_MAX : 2 * inverse;
}

// An exponential times `inverse`, in Q31, and shifted right, is its probability in 256ths.
struct Normaliser {
  int32_t inverse;
  int32_t shift;
};

SLUICE_INLINE Normaliser NormaliserOf(uint32_t sum) {
  const int zeros = __builtin_clz(sum);
  return {sum >= kLargeSum ? 0 : FixedReciprocal(sum << zeros),
          Min(kSumIntegerBits - zeros + 31 - 8, 31)};
}

}  // namespace sluice::portable

#endif  // BACKENDS_PORTABLE_KERNELS_SOFTMAX_H_
