// The arithmetic that LLVM calls, under libgcc's names, where a core such as a small RISC-V has no
// instruction for it. It is built for no core in particular, and a library takes what it calls.

#include <stdint.h>

#include "backends/arithmetic/division.h"
#include "backends/arithmetic/shifts.h"
#include "backends/arithmetic/soft_float.h"

namespace sluice::arithmetic {
namespace {

template <typename Unsigned>
Unsigned Multiply(Unsigned a, Unsigned b) {
  Unsigned product = 0;
  for (; b != 0; a <<= 1, b >>= 1) {
    if (b & 1) product += a;
  }
  return product;
}

// Floats cross the border as floats, since the ABI may pass them in registers of their own. The
// volatile keeps LLVM from turning a test of their bits back into a call of these functions.
template <typename To, typename From>
To Reinterpret(From value) {
  const volatile To copy = __builtin_bit_cast(To, value);
  return copy;
}

uint32_t Bits(float value) { return Reinterpret<uint32_t>(value); }
uint64_t Bits(double value) { return Reinterpret<uint64_t>(value); }
float Real(uint32_t bits) { return Reinterpret<float>(bits); }
double Real(uint64_t bits) { return Reinterpret<double>(bits); }

// The sign of a - b, or `unordered` if either is NaN.
template <typename Soft, typename Unsigned>
intptr_t Compare(Unsigned a, Unsigned b, intptr_t unordered) {
  if (Soft::IsNan(a) || Soft::IsNan(b)) return unordered;
  return Soft::Less(b, a) - Soft::Less(a, b);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTEGER_FUNCTIONS(i, U)                                   \
  U __mul##i##3(U a, U b) { return Multiply(a, b); }              \
  U __udiv##i##3(U a, U b) { return Divide(a, b).quotient; }      \
  U __umod##i##3(U a, U b) { return Divide(a, b).remainder; }     \
  U __div##i##3(U a, U b) { return DivideSigned(a, b).quotient; } \
  U __mod##i##3(U a, U b) { return DivideSigned(a, b).remainder; }

#define FLOAT_FUNCTIONS(f, F, Soft)                                                         \
  F __add##f##3(F a, F b) { return Real(Soft::Add(Bits(a), Bits(b))); }                     \
  F __sub##f##3(F a, F b) { return Real(Soft::Subtract(Bits(a), Bits(b))); }                \
  F __mul##f##3(F a, F b) { return Real(Soft::Multiply(Bits(a), Bits(b))); }                \
  F __div##f##3(F a, F b) { return Real(Soft::Divide(Bits(a), Bits(b))); }                  \
  intptr_t __eq##f##2(F a, F b) { return Compare<Soft>(Bits(a), Bits(b), 1); }              \
  intptr_t __ne##f##2(F a, F b) { return Compare<Soft>(Bits(a), Bits(b), 1); }              \
  intptr_t __lt##f##2(F a, F b) { return Compare<Soft>(Bits(a), Bits(b), 1); }              \
  intptr_t __le##f##2(F a, F b) { return Compare<Soft>(Bits(a), Bits(b), 1); }              \
  intptr_t __gt##f##2(F a, F b) { return Compare<Soft>(Bits(a), Bits(b), -1); }             \
  intptr_t __ge##f##2(F a, F b) { return Compare<Soft>(Bits(a), Bits(b), -1); }             \
  intptr_t __unord##f##2(F a, F b) { return Soft::IsNan(Bits(a)) || Soft::IsNan(Bits(b)); } \
  uint32_t __fix##f##si(F a) { return Soft::Truncate(Bits(a)); }                            \
  uint32_t __fixuns##f##si(F a) { return Soft::Truncate(Bits(a)); }                         \
  uint64_t __fix##f##di(F a) { return Soft::Truncate(Bits(a)); }                            \
  uint64_t __fixuns##f##di(F a) { return Soft::Truncate(Bits(a)); }                         \
  F __floatsi##f(int32_t a) { return Real(Soft::FromSigned(a)); }                           \
  F __floatunsi##f(uint32_t a) { return Real(Soft::FromUnsigned(a)); }                      \
  F __floatdi##f(int64_t a) { return Real(Soft::FromSigned(a)); }                           \
  F __floatundi##f(uint64_t a) { return Real(Soft::FromUnsigned(a)); }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

INTEGER_FUNCTIONS(si, uint32_t)
INTEGER_FUNCTIONS(di, uint64_t)
FLOAT_FUNCTIONS(sf, float, SoftSingle)
FLOAT_FUNCTIONS(df, double, SoftDouble)

double __extendsfdf2(float a) { return Real(SoftSingle::Convert<SoftDouble>(Bits(a))); }
float __truncdfsf2(double a) { return Real(SoftDouble::Convert<SoftSingle>(Bits(a))); }

uint64_t __ashldi3(uint64_t value, int bits) { return ShiftLeft(value, bits); }
uint64_t __lshrdi3(uint64_t value, int bits) { return ShiftRight<uint32_t>(value, bits); }
uint64_t __ashrdi3(uint64_t value, int bits) { return ShiftRight<int32_t>(value, bits); }

#if __SIZEOF_POINTER__ == 8
__uint128_t __multi3(__uint128_t a, __uint128_t b) { return Multiply(a, b); }
#endif

}  // extern "C"

}  // namespace sluice::arithmetic
