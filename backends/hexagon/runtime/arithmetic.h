// Division and square roots from shifts and subtractions, for a core that has
// no instruction for them. Floating-point results round to nearest, ties to even.

#ifndef BACKENDS_HEXAGON_RUNTIME_ARITHMETIC_H_
#define BACKENDS_HEXAGON_RUNTIME_ARITHMETIC_H_

#include <stdint.h>

namespace sluice::hexagon {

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

// IEEE 754 operations on the bits of a binary format.
template <typename Bits, int kFractionBits>
class SoftFloat {
 public:
  static Bits Divide(Bits a, Bits b) {
    const Bits sign = (a ^ b) & kSign;
    a &= ~kSign;
    b &= ~kSign;
    if (a > kInfinity || b > kInfinity) return kNan;
    if (a == b && (a == 0 || a == kInfinity)) return kNan;
    if (a == kInfinity || b == 0) return sign | kInfinity;
    if (a == 0 || b == kInfinity) return sign;

    Number x = Unpack(a);
    const Number y = Unpack(b);
    if (x.mantissa < y.mantissa) x = {x.mantissa * 2, x.exponent - 1};
    Bits quotient = 0;
    for (int i = 0; i < kFractionBits + 2; ++i) {
      const bool fits = x.mantissa >= y.mantissa;
      quotient = quotient * 2 + fits;
      x.mantissa = (fits ? x.mantissa - y.mantissa : x.mantissa) * 2;
    }
    return sign | Round(quotient * 2 + (x.mantissa != 0), x.exponent - y.exponent);
  }

  static Bits SquareRoot(Bits a) {
    if ((a & ~kSign) == 0 || a == kInfinity) return a;
    if (a > kInfinity) return kNan;

    Number x = Unpack(a);
    if (x.exponent & 1) x = {x.mantissa * 2, x.exponent - 1};
    Bits root = 0;
    Bits rest = x.mantissa * 2;
    for (Bits bit = kOne * 2; bit != 0; bit /= 2) {
      if (root * 2 + bit <= rest) {
        rest -= root * 2 + bit;
        root += bit;
      }
      rest *= 2;
    }
    return Round(root * 2 + (rest != 0), x.exponent / 2);
  }

 private:
  static constexpr Bits kOne = Bits{1} << kFractionBits;
  static constexpr Bits kSign = ~(~Bits{0} >> 1);
  static constexpr Bits kInfinity = kSign - kOne;
  static constexpr Bits kNan = kInfinity | kOne / 2;
  static constexpr int kBias = kInfinity >> (kFractionBits + 1);

  // mantissa / kOne * 2^exponent
  struct Number {
    Bits mantissa;
    int exponent;
  };

  static Number Unpack(Bits magnitude) {
    if (magnitude >= kOne) {
      return {kOne | (magnitude & (kOne - 1)),
              static_cast<int>(magnitude >> kFractionBits) - kBias};
    }
    const int shift = __builtin_clzg(magnitude) - __builtin_clzg(kOne);
    return {magnitude << shift, 1 - kBias - shift};
  }

  // `mantissa` has two extra bits: a half, and whether anything lies below it.
  static Bits Round(Bits mantissa, int exponent) {
    if (exponent > kBias) return kInfinity;
    for (; exponent < 1 - kBias; ++exponent) mantissa = mantissa / 2 | (mantissa & 1);
    const bool up = (mantissa & 2) != 0 && (mantissa & 5) != 0;
    // The leading one, and any carry, add to the exponent field.
    return (static_cast<Bits>(exponent + kBias - 1) << kFractionBits) + mantissa / 4 + up;
  }
};

using SoftSingle = SoftFloat<uint32_t, 23>;
using SoftDouble = SoftFloat<uint64_t, 52>;

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_RUNTIME_ARITHMETIC_H_
