// Shifts of 64 bits, for a core that has no instruction for them.
//
// Each works on 32-bit halves, or it would be compiled to a call of the function that it defines.

#ifndef BACKENDS_ARITHMETIC_SHIFTS_H_
#define BACKENDS_ARITHMETIC_SHIFTS_H_

#include <stdint.h>

namespace sluice::arithmetic {

inline uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }
inline uint32_t High(uint64_t value) { return static_cast<uint32_t>(value >> 32); }
inline uint64_t Join(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

inline uint64_t ShiftLeft(uint64_t value, int bits) {
  if (bits >= 32) return Join(Low(value) << (bits - 32), 0);
  return Join(High(value) << bits | Low(value) >> 1 >> (31 - bits), Low(value) << bits);
}

// `Half` is signed for an arithmetic shift.
template <typename Half>
uint64_t ShiftRight(uint64_t value, int bits) {
  const auto high = static_cast<Half>(High(value));
  if (bits >= 32) return Join(high >> 31 >> 1, high >> (bits - 32));
  return Join(high >> bits, Low(value) >> bits | High(value) << 1 << (31 - bits));
}

}  // namespace sluice::arithmetic

#endif  // BACKENDS_ARITHMETIC_SHIFTS_H_
