// The primitives of vectors.h for NEON with dot products.

#ifndef BACKENDS_CPU_KERNELS_NEON_H_
#define BACKENDS_CPU_KERNELS_NEON_H_

#include <arm_neon.h>

#include "backends/cpu/kernels/vectors.h"

namespace sluice::cpu {

inline constexpr bool kHasByteProducts = true;

// The inputs are signed.
SLUICE_INLINE Words AddByteProducts(Words sums, Words inputs, Words weights) {
  return vdotq_s32(sums, As<Bytes>(weights), As<Bytes>(inputs));
}

SLUICE_INLINE Words AddHalfProducts(Words sums, Words inputs, Words weights) {
  const auto x = As<Halves>(inputs);
  const auto y = As<Halves>(weights);
  const Words pairs = vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
  return vaddq_s32(sums, pairs);
}

SLUICE_INLINE Words MultiplyQ31(Words x, Words y) { return vqrdmulhq_s32(x, y); }

// The instruction rounds ties upward, so a negative number that is shifted at all is lowered first.
SLUICE_INLINE Words RoundingShiftRight(Words x, Words shift) {
  return vrshlq_s32(vqaddq_s32(x, (x & -shift) >> 31), -shift);
}

SLUICE_INLINE Words RescaleSmall(Words x, Words multiplier, Words shift, bool rounds_negatives) {
  const Words product = MultiplyQ31(x, multiplier);
  return rounds_negatives ? RoundingShiftRight(product, shift) : vrshlq_s32(product, -shift);
}

SLUICE_INLINE Bytes Narrow(const Words* x, int16_t offset) {
  const Halves low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(x[0]), x[1]), vdupq_n_s16(offset));
  const Halves high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(x[2]), x[3]), vdupq_n_s16(offset));
  return vqmovn_high_s16(vqmovn_s16(low), high);
}

SLUICE_INLINE Bytes LookUp16(const char* table, UnsignedBytes indices) {
  return vqtbl1q_s8(Load<Bytes>(table), indices);
}

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_KERNELS_NEON_H_
