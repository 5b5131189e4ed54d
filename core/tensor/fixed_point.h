// The fixed-point arithmetic of quantised operators. It is freestanding, so kernels include it too.

#ifndef CORE_TENSOR_FIXED_POINT_H_
#define CORE_TENSOR_FIXED_POINT_H_

#include <stdint.h>

namespace sluice::tensor {

// a * b / 2^31, with ties upward. The operands are not both INT32_MIN.
[[gnu::always_inline]] constexpr int32_t MultiplyQ31(int32_t a, int32_t b) {
  return static_cast<int32_t>((int64_t{a} * b + (int64_t{1} << 30)) >> 31);
}

// x / 2^shift, with ties away from zero. `shift` is in [0, 31].
[[gnu::always_inline]] constexpr int32_t RoundingShiftRight(int32_t x, int32_t shift) {
  const auto mask = static_cast<int32_t>((uint32_t{1} << shift) - 1);
  return (x >> shift) + ((x & mask) > (mask >> 1) + (x < 0 ? 1 : 0) ? 1 : 0);
}

// What tensor::Scale does. The left shift wraps.
[[gnu::always_inline]] constexpr int32_t Rescale(int32_t x, int32_t multiplier, int32_t shift) {
  return RoundingShiftRight(MultiplyQ31(x << (shift > 0 ? shift : 0), multiplier),
                            shift > 0 ? 0 : -shift);
}

}  // namespace sluice::tensor

#endif  // CORE_TENSOR_FIXED_POINT_H_
