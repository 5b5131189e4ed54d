// The primitives of vectors.h for AVX2, and for AVX-512 with VNNI.

#ifndef BACKENDS_CPU_KERNELS_X86_H_
#define BACKENDS_CPU_KERNELS_X86_H_

#include <immintrin.h>

#include "backends/cpu/kernels/vectors.h"

namespace sluice::cpu {

using Longs = Vector<long long>;  // NOLINT(google-runtime-int): the intrinsics' own type.

#ifdef __AVX512VNNI__

#define AVX(name) _mm512_##name

inline constexpr bool kHasByteProducts = true;

// The inputs are unsigned.
SLUICE_INLINE Words AddByteProducts(Words sums, Words inputs, Words weights) {
  return As<Words>(_mm512_dpbusd_epi32(As<Longs>(sums), As<Longs>(inputs), As<Longs>(weights)));
}

SLUICE_INLINE Words AddHalfProducts(Words sums, Words inputs, Words weights) {
  return As<Words>(_mm512_dpwssd_epi32(As<Longs>(sums), As<Longs>(inputs), As<Longs>(weights)));
}

SLUICE_INLINE Words HighHalves(Longs even, Longs odd) {
  return __builtin_shufflevector(As<Words>(even), As<Words>(odd), 1, 17, 3, 19, 5, 21, 7, 23, 9, 25,
                                 11, 27, 13, 29, 15, 31);
}

// Packing works within each 16 bytes.
SLUICE_INLINE Words InOrder(Words packed) {
  return __builtin_shufflevector(packed, packed, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11,
                                 15);
}

SLUICE_INLINE Longs Odd(Words x) { return _mm512_shuffle_epi32(As<Longs>(x), _MM_PERM_DDBB); }
SLUICE_INLINE Longs Repeated(__m128i x) { return _mm512_broadcast_i32x4(x); }

#else

#define AVX(name) _mm256_##name

// Its only product of bytes saturates.
inline constexpr bool kHasByteProducts = false;
Words AddByteProducts(Words sums, Words inputs, Words weights);

SLUICE_INLINE Words AddHalfProducts(Words sums, Words inputs, Words weights) {
  const Longs products = _mm256_madd_epi16(As<Longs>(inputs), As<Longs>(weights));
  return As<Words>(_mm256_add_epi32(As<Longs>(sums), products));
}

SLUICE_INLINE Words HighHalves(Longs even, Longs odd) {
  return __builtin_shufflevector(As<Words>(even), As<Words>(odd), 1, 9, 3, 11, 5, 13, 7, 15);
}

SLUICE_INLINE Words InOrder(Words packed) {
  return __builtin_shufflevector(packed, packed, 0, 4, 1, 5, 2, 6, 3, 7);
}

SLUICE_INLINE Longs Odd(Words x) { return _mm256_shuffle_epi32(As<Longs>(x), _MM_PERM_DDBB); }
SLUICE_INLINE Longs Repeated(__m128i x) { return _mm256_broadcastsi128_si256(x); }

#endif

SLUICE_INLINE Longs EvenProducts(Words x, Words y) {
  return AVX(mul_epi32)(As<Longs>(x), As<Longs>(y));
}

SLUICE_INLINE Longs OddProducts(Words x, Words y) { return AVX(mul_epi32)(Odd(x), Odd(y)); }

SLUICE_INLINE Words MultiplyQ31(Words x, Words y) {
  constexpr int64_t kHalf = 1 << 30;
  return HighHalves((EvenProducts(x, y) + kHalf) << 1, (OddProducts(x, y) + kHalf) << 1);
}

SLUICE_INLINE Words RoundingShiftRight(Words x, Words shift) {
  const auto mask = As<Words>((Splat<UnsignedWords>(1U) << As<UnsignedWords>(shift)) - 1);
  return (x >> shift) - ((x & mask) + (x >> 31) > mask >> 1);
}

// The high half of 4 * x * multiplier has one bit more than MultiplyQ31 keeps, so one sum and one
// shift do both roundings. With q = (high + 1) >> 1, and n = 1 if x < 0 (the multiplier never is):
//
//   (q + 2^(shift - 1) - n) >> shift   ==   (high + 1 + 2^shift - 2 * n) >> (shift + 1)
//
// With no shift, the result is q itself.
SLUICE_INLINE Words RescaleSmall(Words x, Words multiplier, Words shift, bool rounds_negatives) {
  const Words high = HighHalves(EvenProducts(x << 2, multiplier), OddProducts(x << 2, multiplier));
  const Words upward = (Splat(1) << shift) | 1;
  const Words rounded = high + upward;
  const Words lowered = rounded - (shift > 0 ? Splat(2) : Words{});
  return (rounds_negatives ? x < 0 ? lowered : rounded : rounded) >> (shift + 1);
}

SLUICE_INLINE Bytes Narrow(const Words* x, int16_t offset) {
  const Longs offsets = As<Longs>(Splat<Halves>(offset));
  const Longs low = AVX(adds_epi16)(AVX(packs_epi32)(As<Longs>(x[0]), As<Longs>(x[1])), offsets);
  const Longs high = AVX(adds_epi16)(AVX(packs_epi32)(As<Longs>(x[2]), As<Longs>(x[3])), offsets);
  return As<Bytes>(InOrder(As<Words>(AVX(packs_epi16)(low, high))));
}

SLUICE_INLINE Bytes LookUp16(const char* table, UnsignedBytes indices) {
  return As<Bytes>(AVX(shuffle_epi8)(Repeated(Load<__m128i>(table)), As<Longs>(indices)));
}

#undef AVX

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_KERNELS_X86_H_
