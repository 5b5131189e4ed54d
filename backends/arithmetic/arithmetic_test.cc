#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "backends/arithmetic/division.h"
#include "backends/arithmetic/soft_float.h"
#include "gtest/gtest.h"

namespace sluice::arithmetic {
namespace {

// Numbers of every length, with both signs.
template <typename Unsigned>
std::vector<Unsigned> Samples() {
  std::mt19937_64 random(1);
  std::vector<Unsigned> samples = {0, 1, std::numeric_limits<Unsigned>::max()};
  for (int i = 0; i < 100; ++i) {
    const Unsigned sample = static_cast<Unsigned>(random()) >> i % (sizeof(Unsigned) * 8);
    samples.insert(samples.end(), {static_cast<Unsigned>(random()), sample, 0 - sample});
  }
  return samples;
}

template <typename Unsigned>
void CheckIntegers() {
  using Signed = std::make_signed_t<Unsigned>;
  const std::vector<Unsigned> samples = Samples<Unsigned>();
  for (const Unsigned a : samples) {
    for (const Unsigned b : samples) {
      if (b == 0) continue;
      ASSERT_EQ(Divide(a, b).quotient, a / b);
      ASSERT_EQ(Divide(a, b).remainder, a % b);
      ASSERT_EQ(Signed(DivideSigned(a, b).quotient), Signed(a) / Signed(b));
      ASSERT_EQ(Signed(DivideSigned(a, b).remainder), Signed(a) % Signed(b));
    }
  }
}

template <typename Float, typename Bits>
bool Same(Bits bits, Float expected) {
  if (std::isnan(expected)) return std::isnan(std::bit_cast<Float>(bits));
  return bits == std::bit_cast<Bits>(expected);
}

template <typename Float, typename Bits, typename Soft>
void CheckFloats() {
  std::vector<Bits> samples = Samples<Bits>();
  for (const Float special : {std::numeric_limits<Float>::infinity(), Float(-0.0), Float(2),
                              std::numeric_limits<Float>::max(), Float(3)}) {
    samples.push_back(std::bit_cast<Bits>(special));
  }
  // Near neighbours cancel, and near powers of two round across them.
  for (int i = 0; i < 60; ++i) {
    const Float power = std::ldexp(Float(i % 2 == 0 ? 1 : -1), i);
    samples.insert(samples.end(), {std::bit_cast<Bits>(power) + i % 3 - 1,
                                   std::bit_cast<Bits>(Float(-1.5)) + samples[i] % (1 << i % 20)});
  }
  for (const Bits a : samples) {
    const auto x = std::bit_cast<Float>(a);
    ASSERT_TRUE(Same(Soft::SquareRoot(a), std::sqrt(x))) << a;
    ASSERT_TRUE(Same(Soft::template Convert<SoftSingle>(a), static_cast<float>(x))) << a;
    ASSERT_TRUE(Same(Soft::template Convert<SoftDouble>(a), static_cast<double>(x))) << a;
    if (std::abs(x) < 0x1p63) {
      ASSERT_EQ(int64_t(Soft::Truncate(a)), static_cast<int64_t>(x));
    }
    for (const Bits b : samples) {
      const auto y = std::bit_cast<Float>(b);
      ASSERT_TRUE(Same(Soft::Add(a, b), x + y) && Same(Soft::Subtract(a, b), x - y) &&
                  Same(Soft::Multiply(a, b), x * y) && Same(Soft::Divide(a, b), x / y) &&
                  Soft::Equal(a, b) == (x == y) && Soft::Less(a, b) == (x < y) &&
                  Soft::LessOrEqual(a, b) == (x <= y))
          << a << " and " << b;
    }
  }
  for (const uint64_t integer : Samples<uint64_t>()) {
    ASSERT_TRUE(Same(Soft::FromUnsigned(integer), static_cast<Float>(integer))) << integer;
    ASSERT_TRUE(Same(Soft::FromSigned(integer), static_cast<Float>(int64_t(integer)))) << integer;
  }
}

TEST(Arithmetic, IntegerDivisionMatchesTheHost) {
  CheckIntegers<uint32_t>();
  CheckIntegers<uint64_t>();
}

TEST(Arithmetic, FloatsMatchTheHost) {
  CheckFloats<float, uint32_t, SoftSingle>();
  CheckFloats<double, uint64_t, SoftDouble>();
}

}  // namespace
}  // namespace sluice::arithmetic
