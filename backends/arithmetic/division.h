// Integer division from shifts and subtractions, for a core that has no instruction for it.

#ifndef BACKENDS_ARITHMETIC_DIVISION_H_
#define BACKENDS_ARITHMETIC_DIVISION_H_

#include <stdint.h>

namespace sluice::arithmetic {

template <typename Unsigned>
struct Division {
  Unsigned quotient;
  Unsigned remainder;
};

template <typename Unsigned>
Division<Unsigned> Divide(Unsigned dividend, Unsigned divisor) {
  if (divisor == 0 || divisor > dividend) return {0, dividend};
  Unsigned quotient = 0;
  for (int shift = __builtin_clzg(divisor) - __builtin_clzg(dividend); shift >= 0; --shift) {
    const bool fits = (divisor << shift) <= dividend;
    if (fits) dividend -= divisor << shift;
    quotient = quotient * 2 + fits;
  }
  return {quotient, dividend};
}

// Divides two's-complement numbers, rounding towards zero.
template <typename Unsigned>
Division<Unsigned> DivideSigned(Unsigned dividend, Unsigned divisor) {
  constexpr int kSignBit = sizeof(Unsigned) * 8 - 1;
  const auto negate_if = [](bool negate, Unsigned x) { return negate ? 0 - x : x; };
  const Division<Unsigned> result =
      Divide(negate_if(dividend >> kSignBit, dividend), negate_if(divisor >> kSignBit, divisor));
  return {negate_if((dividend ^ divisor) >> kSignBit, result.quotient),
          negate_if(dividend >> kSignBit, result.remainder)};
}

}  // namespace sluice::arithmetic

#endif  // BACKENDS_ARITHMETIC_DIVISION_H_
