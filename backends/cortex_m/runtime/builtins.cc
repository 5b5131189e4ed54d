// The arithmetic functions of Arm's run-time ABI, which LLVM calls for what a core without an FPU
// has no instruction for. Floating-point values travel in the integer registers.

#include <stdint.h>

#include "backends/arithmetic/division.h"
#include "backends/arithmetic/soft_float.h"

namespace sluice::arithmetic {

// Returned in r0 to r3.
using QuotientAndRemainder [[gnu::vector_size(16)]] = uint64_t;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FLOAT_FUNCTIONS(f, Bits, Soft)                                                 \
  Bits __aeabi_##f##add(Bits a, Bits b) { return Soft::Add(a, b); }                    \
  Bits __aeabi_##f##sub(Bits a, Bits b) { return Soft::Subtract(a, b); }               \
  Bits __aeabi_##f##mul(Bits a, Bits b) { return Soft::Multiply(a, b); }               \
  Bits __aeabi_##f##div(Bits a, Bits b) { return Soft::Divide(a, b); }                 \
  int __aeabi_##f##cmpeq(Bits a, Bits b) { return Soft::Equal(a, b); }                 \
  int __aeabi_##f##cmplt(Bits a, Bits b) { return Soft::Less(a, b); }                  \
  int __aeabi_##f##cmple(Bits a, Bits b) { return Soft::LessOrEqual(a, b); }           \
  int __aeabi_##f##cmpgt(Bits a, Bits b) { return Soft::Less(b, a); }                  \
  int __aeabi_##f##cmpge(Bits a, Bits b) { return Soft::LessOrEqual(b, a); }           \
  int __aeabi_##f##cmpun(Bits a, Bits b) { return Soft::IsNan(a) || Soft::IsNan(b); }  \
  int32_t __aeabi_##f##2iz(Bits a) { return static_cast<int32_t>(Soft::Truncate(a)); } \
  uint32_t __aeabi_##f##2uiz(Bits a) { return Soft::Truncate(a); }                     \
  int64_t __aeabi_##f##2lz(Bits a) { return static_cast<int64_t>(Soft::Truncate(a)); } \
  uint64_t __aeabi_##f##2ulz(Bits a) { return Soft::Truncate(a); }                     \
  Bits __aeabi_i2##f(int32_t a) { return Soft::FromSigned(a); }                        \
  Bits __aeabi_ui2##f(uint32_t a) { return Soft::FromUnsigned(a); }                    \
  Bits __aeabi_l2##f(int64_t a) { return Soft::FromSigned(a); }                        \
  Bits __aeabi_ul2##f(uint64_t a) { return Soft::FromUnsigned(a); }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

FLOAT_FUNCTIONS(f, uint32_t, SoftSingle)
FLOAT_FUNCTIONS(d, uint64_t, SoftDouble)

uint64_t __aeabi_f2d(uint32_t a) { return SoftSingle::Convert<SoftDouble>(a); }
uint32_t __aeabi_d2f(uint64_t a) { return SoftDouble::Convert<SoftSingle>(a); }

[[gnu::pcs("aapcs")]] QuotientAndRemainder __aeabi_uldivmod(uint64_t a, uint64_t b) {
  const Division<uint64_t> result = Divide(a, b);
  return QuotientAndRemainder{result.quotient, result.remainder};
}

[[gnu::pcs("aapcs")]] QuotientAndRemainder __aeabi_ldivmod(uint64_t a, uint64_t b) {
  const Division<uint64_t> result = DivideSigned(a, b);
  return QuotientAndRemainder{result.quotient, result.remainder};
}

}  // extern "C"

}  // namespace sluice::arithmetic
