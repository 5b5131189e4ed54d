// The integer functions that LLVM calls on a core such as the M0+, which has no instruction to
// divide, to count leading zeros or for a product of 64 bits.
//
// Each works on 32-bit halves, or it would be compiled to a call of itself.

#include <stdint.h>

#include "backends/arithmetic/division.h"
#include "backends/arithmetic/shifts.h"

namespace sluice::arithmetic {
namespace {

// Returned in r0 and r1.
uint64_t Both(const Division<uint32_t>& result) { return Join(result.remainder, result.quotient); }

// Keeps LLVM from recognising a sum of partial products as one long multiplication.
uint32_t Opaque(uint32_t value) {
  __asm__("" : "+r"(value));
  return value;
}

uint64_t LongProduct(uint32_t a, uint32_t b) {
  const uint32_t a0 = Opaque(a & 0xFFFF);
  const uint32_t b0 = Opaque(b & 0xFFFF);
  const uint32_t a1 = a >> 16;
  const uint32_t b1 = b >> 16;
  const uint32_t first = a1 * b0 + (a0 * b0 >> 16);
  const uint32_t second = a0 * b1 + (first & 0xFFFF);
  return Join(a1 * b1 + (first >> 16) + (second >> 16), a * b);
}

}  // namespace

extern "C" {

uint32_t __aeabi_uidiv(uint32_t a, uint32_t b) { return Divide(a, b).quotient; }
uint32_t __aeabi_idiv(uint32_t a, uint32_t b) { return DivideSigned(a, b).quotient; }
uint64_t __aeabi_uidivmod(uint32_t a, uint32_t b) { return Both(Divide(a, b)); }
uint64_t __aeabi_idivmod(uint32_t a, uint32_t b) { return Both(DivideSigned(a, b)); }

uint64_t __aeabi_lmul(uint64_t a, uint64_t b) {
  const uint64_t product = LongProduct(Low(a), Low(b));
  return Join(High(product) + Low(a) * High(b) + High(a) * Low(b), Low(product));
}

uint64_t __aeabi_llsl(uint64_t value, int bits) { return ShiftLeft(value, bits); }
uint64_t __aeabi_llsr(uint64_t value, int bits) { return ShiftRight<uint32_t>(value, bits); }
uint64_t __aeabi_lasr(uint64_t value, int bits) { return ShiftRight<int32_t>(value, bits); }

// `value` is not 0.
int __clzsi2(uint32_t value) {
  int zeros = 0;
  for (int step = 16; step > 0; step /= 2) {
    if (value >> (32 - step) != 0) continue;
    zeros += step;
    value <<= step;
  }
  return zeros;
}

}  // extern "C"

}  // namespace sluice::arithmetic
