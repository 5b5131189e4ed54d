// The vectors that the kernels are written in. An instruction set adds these primitives:
//
//   AddByteProducts     four products of bytes to each lane, if kHasByteProducts
//   AddHalfProducts     two products of 16-bit integers to each lane
//   MultiplyQ31         as in fixed_point.h, as is the next
//   RoundingShiftRight
//   RescaleSmall        both in turn, for Scaling::kSmall
//   Narrow              four vectors of words to one of bytes, with an offset, saturating
//   LookUp16            bytes from a table of 16

#ifndef BACKENDS_CPU_KERNELS_VECTORS_H_
#define BACKENDS_CPU_KERNELS_VECTORS_H_

#include <stdint.h>

#include "backends/cpu/kernels/constants.h"
#include "backends/portable/kernels/common.h"

// The build defines SLUICE_FAMILY, which starts the kernels' names, and SLUICE_VECTOR_BYTES.
#define SLUICE_KERNEL(name) SLUICE_JOIN(SLUICE_FAMILY, name)
#define SLUICE_JOIN(family, name) SLUICE_PASTE(family, name)
#define SLUICE_PASTE(family, name) family##_##name

#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

namespace sluice::cpu {

inline constexpr intptr_t kVectorBytes = SLUICE_VECTOR_BYTES;
inline constexpr intptr_t kLanes = kVectorBytes / kWordBytes;

template <typename T, intptr_t kCount = kVectorBytes / sizeof(T)>
using Vector [[gnu::vector_size(kCount * sizeof(T))]] = T;

using Bytes = Vector<int8_t>;
using UnsignedBytes = Vector<uint8_t>;
using Halves = Vector<int16_t>;
using Words = Vector<int32_t>;
using UnsignedWords = Vector<uint32_t>;  // For sums that may wrap.
using Floats = Vector<float>;

// The same bits.
template <typename To, typename From>
SLUICE_INLINE To As(From x) {
  return __builtin_bit_cast(To, x);
}

// The same values, lane by lane.
template <typename To, typename From>
SLUICE_INLINE To Convert(From x) {
  return __builtin_convertvector(x, To);
}

template <typename V = Words, typename T>
SLUICE_INLINE V Splat(T x) {
  return x - V{};
}

template <typename V>
SLUICE_INLINE V Load(const char* from) {
  V x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

template <typename V>
SLUICE_INLINE void Store(char* to, V x) {
  __builtin_memcpy(to, &x, sizeof x);
}

// Up to a few vectors, without a call. The last piece overlaps the one before it.
template <intptr_t kPiece = 16>
SLUICE_INLINE void CopyShort(char* to, const char* from, intptr_t bytes) {
  if constexpr (kPiece > 1) {
    if (bytes < kPiece) return CopyShort<kPiece / 4>(to, from, bytes);
  }
  ROLLED
  for (intptr_t done = 0; done < bytes; done += kPiece) {
    const intptr_t at = portable::Min(done, bytes - kPiece);
    __builtin_memcpy(to + at, from + at, kPiece);
  }
}

// These two touch at most `bytes` bytes of memory.
template <typename V>
SLUICE_INLINE V LoadFirst(const char* from, intptr_t bytes) {
  if (bytes >= intptr_t{sizeof(V)}) return Load<V>(from);
  V x = {};
  CopyShort(reinterpret_cast<char*>(&x), from, bytes);
  return x;
}

template <typename V>
SLUICE_INLINE void StoreFirst(char* to, V x, intptr_t bytes) {
  if (bytes >= intptr_t{sizeof(V)}) return Store(to, x);
  CopyShort(to, reinterpret_cast<const char*>(&x), bytes);
}

template <typename V>
SLUICE_INLINE V Clamp(V x, V low, V high) {
  x = x < low ? low : x;
  return high < x ? high : x;
}

}  // namespace sluice::cpu

#ifdef __aarch64__
#include "backends/cpu/kernels/neon.h"  // IWYU pragma: export
#else
#include "backends/cpu/kernels/x86.h"  // IWYU pragma: export
#endif

namespace sluice::cpu {

// Of four vectors, as tensor::Output says.
SLUICE_INLINE Bytes Finished(const Words* x, const portable::FinishConstants& finish) {
  return Clamp(Narrow(x, static_cast<int16_t>(finish.zero_point)),
               Splat<Bytes>(static_cast<int8_t>(finish.min)),
               Splat<Bytes>(static_cast<int8_t>(finish.max)));
}

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_KERNELS_VECTORS_H_
