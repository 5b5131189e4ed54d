#include "backends/hexagon/runtime/arithmetic.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "gtest/gtest.h"

namespace sluice::hexagon {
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
  for (const Bits a : samples) {
    ASSERT_TRUE(Same(Soft::SquareRoot(a), std::sqrt(std::bit_cast<Float>(a)))) << a;
    for (const Bits b : samples) {
      ASSERT_TRUE(Same(Soft::Divide(a, b), std::bit_cast<Float>(a) / std::bit_cast<Float>(b)))
          << a << " / " << b;
    }
  }
}

TEST(Arithmetic, IntegerDivisionMatchesTheHost) {
  CheckIntegers<uint32_t>();
  CheckIntegers<uint64_t>();
}

TEST(Arithmetic, FloatDivisionAndRootsMatchTheHost) {
  CheckFloats<float, uint32_t, SoftSingle>();
  CheckFloats<double, uint64_t, SoftDouble>();
}

}  // namespace
}  // namespace sluice::hexagon
