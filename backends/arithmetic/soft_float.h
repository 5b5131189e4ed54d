// Floating-point arithmetic from integer instructions. Results round to nearest, ties to even.

#ifndef BACKENDS_ARITHMETIC_SOFT_FLOAT_H_
#define BACKENDS_ARITHMETIC_SOFT_FLOAT_H_

#include <stdint.h>

namespace sluice::arithmetic {

// IEEE 754 operations on the bits of a binary format.
template <typename Bits, int kFractionBits>
class SoftFloat {
 public:
  static bool IsNan(Bits a) { return (a & ~kSign) > kInfinity; }
  static bool Equal(Bits a, Bits b) { return !IsNan(a) && Rank(a) == Rank(b); }
  static bool Less(Bits a, Bits b) { return !IsNan(a) && !IsNan(b) && Rank(a) < Rank(b); }
  static bool LessOrEqual(Bits a, Bits b) { return Less(a, b) || Equal(a, b); }

  static Bits Add(Bits a, Bits b) {
    const bool swap = (a & ~kSign) < (b & ~kSign);
    const Bits large = swap ? b : a;
    const Bits small = swap ? a : b;
    const bool opposite = ((a ^ b) & kSign) != 0;
    if (IsNan(large)) return kNan;
    if ((a ^ b) == kSign) return (a & ~kSign) == kInfinity ? kNan : 0;
    if ((large & ~kSign) == kInfinity || (small & ~kSign) == 0) return large;

    // Three more bits decide the rounding, even after a subtraction clears the top one.
    const Number x = Unpack(large & ~kSign);
    const Number y = Unpack(small & ~kSign);
    const Bits term = ShiftSticky(y.mantissa * 8, x.exponent - y.exponent);
    const Bits sum = opposite ? x.mantissa * 8 - term : x.mantissa * 8 + term;
    return (large & kSign) | FromUnsigned(sum, x.exponent - kFractionBits - 3);
  }

  static Bits Subtract(Bits a, Bits b) { return Add(a, b ^ kSign); }

  static Bits Multiply(Bits a, Bits b) {
    const Bits sign = (a ^ b) & kSign;
    a &= ~kSign;
    b &= ~kSign;
    if (a > kInfinity || b > kInfinity) return kNan;
    if (a == kInfinity || b == kInfinity) return a == 0 || b == 0 ? kNan : sign | kInfinity;
    if (a == 0 || b == 0) return sign;

    const Number x = Unpack(a);
    const Number y = Unpack(b);
    constexpr int kToTop = kWidth - 1 - kFractionBits;
    return sign | FromUnsigned(StickyHighProduct(x.mantissa << kToTop, y.mantissa << kToTop),
                               x.exponent + y.exponent + 2 - kWidth);
  }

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

  // magnitude * 2^exponent
  template <typename Unsigned>
  static Bits FromUnsigned(Unsigned magnitude, int exponent = 0) {
    if (magnitude == 0) return 0;
    const int top = static_cast<int>(sizeof(Unsigned)) * 8 - 1 - __builtin_clzg(magnitude);
    const int excess = top - (kFractionBits + 2);
    return Round(
        excess > 0 ? ShiftSticky(magnitude, excess) : static_cast<Bits>(magnitude) << -excess,
        exponent + top);
  }

  static Bits FromSigned(int64_t value) {
    const auto bits = static_cast<uint64_t>(value);
    return value < 0 ? kSign | FromUnsigned(0 - bits) : FromUnsigned(bits);
  }

  // The integer part, in two's complement. It is 0 where that does not fit.
  static uint64_t Truncate(Bits a) {
    if ((a & ~kSign) == 0) return 0;
    const Number x = Unpack(a & ~kSign);
    if (x.exponent < 0 || x.exponent > 63) return 0;
    const int shift = x.exponent - kFractionBits;
    const uint64_t magnitude = shift < 0 ? x.mantissa >> -shift : uint64_t{x.mantissa} << shift;
    return (a & kSign) != 0 ? 0 - magnitude : magnitude;
  }

  // To another SoftFloat.
  template <typename To>
  static auto Convert(Bits a) {
    const auto sign = (a & kSign) != 0 ? To::kSign : 0;
    a &= ~kSign;
    if (a > kInfinity) return To::kNan;
    if (a == kInfinity) return sign | To::kInfinity;
    if (a == 0) return sign;
    const Number x = Unpack(a);
    return sign | To::FromUnsigned(x.mantissa, x.exponent - kFractionBits);
  }

 private:
  template <typename, int>
  friend class SoftFloat;

  static constexpr int kWidth = sizeof(Bits) * 8;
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

  // An unsigned number that orders as `a` does, and is the same for both zeros.
  static Bits Rank(Bits a) { return (a & kSign) != 0 ? 0 - a : a | kSign; }

  // A shift to the right whose lowest bit also says whether any bit was lost.
  template <typename Unsigned>
  static Unsigned ShiftSticky(Unsigned value, int shift) {
    if (shift >= static_cast<int>(sizeof(Unsigned)) * 8) return value != 0;
    return value >> shift | (value >> shift << shift != value);
  }

  // The upper half of the product, likewise.
  static Bits StickyHighProduct(Bits a, Bits b) {
    if constexpr (kWidth == 32) {
      return ShiftSticky(uint64_t{a} * b, kWidth);
    } else {
      constexpr Bits kLow = UINT32_MAX;
      const Bits first = (a >> 32) * (b & kLow) + ((a & kLow) * (b & kLow) >> 32);
      const Bits second = (a & kLow) * (b >> 32) + (first & kLow);
      return ((a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)) | (a * b != 0);
    }
  }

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
    if (exponent < 1 - kBias) {
      mantissa = ShiftSticky(mantissa, 1 - kBias - exponent);
      exponent = 1 - kBias;
    }
    const bool up = (mantissa & 2) != 0 && (mantissa & 5) != 0;
    // The leading one, and any carry, add to the exponent field.
    return (static_cast<Bits>(exponent + kBias - 1) << kFractionBits) + mantissa / 4 + up;
  }
};

using SoftSingle = SoftFloat<uint32_t, 23>;
using SoftDouble = SoftFloat<uint64_t, 52>;

}  // namespace sluice::arithmetic

#endif  // BACKENDS_ARITHMETIC_SOFT_FLOAT_H_
