// Formulas, a vector of elements at a time.

#include "backends/cpu/kernels/vectors.h"
#include "backends/portable/kernels/interpreter.h"

namespace sluice::cpu {
namespace {

using portable::Element;
using portable::Image;
using tensor::Code;

// What portable::Scalars is for one lane.
struct Vectors {
  using Value = Words;
  static constexpr intptr_t kLanes = cpu::kLanes;

  SLUICE_INLINE static Words Splat(int32_t x) { return cpu::Splat(x); }

  SLUICE_INLINE static Words LaneNumbers() {
    static constexpr int32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return cpu::Load<Words>(reinterpret_cast<const char*>(kNumbers));
  }

  template <typename T>
  SLUICE_INLINE static Words Load(const char* from, intptr_t count) {
    return Convert<Words>(LoadFirst<Vector<T, kLanes>>(from, count * sizeof(T)));
  }

  SLUICE_INLINE static Words Load(Element element, const char* from, intptr_t count) {
    if (element == Element::kI8) return Load<int8_t>(from, count);
    if (element == Element::kU8) return Load<uint8_t>(from, count);
    if (element == Element::kI16) return Load<int16_t>(from, count);
    return Load<int32_t>(from, count);
  }

  template <typename T>
  SLUICE_INLINE static void Store(char* to, Words x, intptr_t count) {
    StoreFirst(to, Convert<Vector<T, kLanes>>(x), count * sizeof(T));
  }

  SLUICE_INLINE static void Store(Element element, char* to, Words x, intptr_t count) {
    if (element <= Element::kU8) Store<int8_t>(to, x, count);
    if (element == Element::kI16) Store<int16_t>(to, x, count);
    if (element == Element::kWord) Store<int32_t>(to, x, count);
  }

  SLUICE_INLINE static Words LookUp(const tensor::Term& lookup, Element element, const char* table,
                                    Words index) {
    const auto entry = As<Indices>(Clamp(index, Splat(0), Splat(lookup.c - 1)) + lookup.b);
    const auto all = Convert<Mask>(Splat(1));
    if (element == Element::kI8) {
      return Convert<Words>(
          __builtin_masked_gather(all, entry, reinterpret_cast<const int8_t*>(table)));
    }
    if (element == Element::kI16) {
      return Convert<Words>(
          __builtin_masked_gather(all, entry, reinterpret_cast<const int16_t*>(table)));
    }
    return __builtin_masked_gather(all, entry, reinterpret_cast<const int32_t*>(table));
  }

  SLUICE_INLINE static Words Apply(Code code, Words x, Words y, Words z, bool /*is_constant*/) {
    const auto wrapping = As<UnsignedWords>(x);
    const auto a = As<Floats>(x);
    const auto b = As<Floats>(y);
    switch (code) {
      case Code::kLeadingZeros:
        return __builtin_elementwise_clzg(x, Splat(32));
      case Code::kToFloat:
        return As<Words>(Convert<Floats>(x));
      case Code::kToInteger: {
        const Words fits = __builtin_elementwise_abs(a) < 0x1p31F;
        const Words limit = a > 0 ? Splat(INT32_MAX) : a < 0 ? Splat(INT32_MIN) : Splat(0);
        return fits ? Convert<Words>(As<Floats>(x & fits)) : limit;
      }
      case Code::kFloatLargest:
        return a < b ? y : x;
      case Code::kSum:
      case Code::kAdd:
        return As<Words>(wrapping + As<UnsignedWords>(y));
      case Code::kSubtract:
        return As<Words>(wrapping - As<UnsignedWords>(y));
      case Code::kMultiply:
        return As<Words>(wrapping * As<UnsignedWords>(y));
      case Code::kDivide: {
        const Words is_special = As<UnsignedWords>(y) + 1 <= 1;
        return is_special ? As<Words>(wrapping * As<UnsignedWords>(y))
                          : x / (is_special ? Splat(1) : y);
      }
      case Code::kMin:
        return __builtin_elementwise_min(x, y);
      case Code::kLargest:
      case Code::kMax:
        return __builtin_elementwise_max(x, y);
      case Code::kAnd:
        return x & y;
      case Code::kXor:
        return x ^ y;
      case Code::kShiftLeft:
        return x << (y & 31);
      case Code::kShiftRight:
        return x >> (y & 31);
      case Code::kRoundingShiftRight:
        return RoundingShiftRight(x, y & 31);
      case Code::kMultiplyQ31: {
        const Words product = MultiplyQ31(x, y);
        return x == INT32_MIN && y == INT32_MIN ? Splat(INT32_MAX) : product;
      }
      case Code::kLess:
        return -(x < y);
      case Code::kEqual:
        return -(x == y);
      case Code::kFloatSum:
      case Code::kFloatAdd:
        return As<Words>(a + b);
      case Code::kFloatSubtract:
        return As<Words>(a - b);
      case Code::kFloatMultiply:
        return As<Words>(a * b);
      case Code::kFloatDivide:
        return As<Words>(a / b);
      case Code::kFloatLess:
        return -(a < b);
      case Code::kFloatEqual:
        return -(a == b);
      default:
        return x != 0 ? y : z;
    }
  }

  SLUICE_INLINE static Words Merge(Words x, Words other, intptr_t count) {
    return LaneNumbers() < static_cast<int32_t>(portable::Min(count, kLanes)) ? x : other;
  }

  SLUICE_INLINE static Words Fold(Code reduction, Words x) {
    if (reduction == Code::kSum) return Splat(__builtin_reduce_add(x));
    if (reduction == Code::kLargest) return Splat(__builtin_reduce_max(x));
    int32_t total = x[0];
    UNROLLED
    for (int lane = 1; lane < kLanes; ++lane) {
      total = reduction == Code::kFloatSum ? tensor::Apply(Code::kFloatSum, total, x[lane], 0)
                                           : tensor::Apply(Code::kFloatLargest, total, x[lane], 0);
    }
    return Splat(total);
  }

 private:
  using Indices [[clang::ext_vector_type(kLanes)]] = int32_t;
  using Mask [[clang::ext_vector_type(kLanes)]] = bool;
};

}  // namespace

// A second expansion, so that the family's name is pasted and not its macro.
#define KERNELS_OF(family) FORMULA_KERNELS(family, portable::Interpret<Vectors>)
KERNELS_OF(SLUICE_FAMILY)

}  // namespace sluice::cpu
