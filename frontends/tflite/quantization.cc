#include "frontends/tflite/quantization.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/tensor/fixed_point.h"

namespace sluice::tflite {
namespace {

using tensor::MultiplyQ31;
using tensor::RoundingShiftRight;
using tensor::Scale;

constexpr int kMaxShift = 30;
constexpr int kMinShift = -31;

// Softmax holds differences with this many fraction bits, so they reach down to -32.
constexpr int kDifferenceBits = 26;

// exp(x) for x in [-1/4, 0), all in Q31: four terms of the series around -1/8.
int32_t ExpOfFraction(int32_t x) {
  constexpr int32_t kExpOfMinusEighth = 1895147668;
  constexpr int32_t kThird = 715827883;
  const int32_t d = x + (1 << 28);
  const int32_t d2 = MultiplyQ31(d, d);
  const int32_t d3 = MultiplyQ31(d2, d);
  const int32_t d4 = MultiplyQ31(d2, d2);
  const int32_t higher_terms =
      RoundingShiftRight(MultiplyQ31(RoundingShiftRight(d4, 2) + d3, kThird) + d2, 1);
  return kExpOfMinusEighth + MultiplyQ31(kExpOfMinusEighth, d + higher_terms);
}

// exp(x) in Q31, for x <= 0 with kDifferenceBits.
int32_t Exp(int32_t x) {
  // exp(-1/4), exp(-1/2), exp(-1) and so on.
  constexpr int32_t kFactors[] = {1672461947, 1302514674, 790015084, 290630308,
                                  39332535,   720401,     242};
  constexpr int32_t kQuarter = 1 << (kDifferenceBits - 2);
  if (x == 0) return INT32_MAX;
  const int32_t fraction = (x & (kQuarter - 1)) - kQuarter;
  int32_t result = ExpOfFraction(fraction << (31 - kDifferenceBits));
  int32_t quarters = (fraction - x) / kQuarter;
  for (int32_t factor : kFactors) {
    if (quarters % 2 == 1) result = MultiplyQ31(result, factor);
    quarters /= 2;
  }
  return result;
}

// Floats in ascending order have consecutive ranks.
float FloatOfRank(int64_t rank) {
  const auto magnitude = std::bit_cast<float>(static_cast<int32_t>(std::abs(rank)));
  return rank < 0 ? -magnitude : magnitude;
}

int32_t SaturateTo16(int64_t x) { return std::clamp<int64_t>(x, INT16_MIN, INT16_MAX); }

// x times the top 16 bits of the scale's multiplier, rounded.
int32_t MultiplyQ15(int32_t x, Scale scale) {
  const int32_t multiplier = SaturateTo16((int64_t{scale.multiplier} + (1 << 15)) >> 16);
  return (x * multiplier + (1 << 14)) >> 15;
}

}  // namespace

Scale ToScale(double real) {
  constexpr Scale kLargest = {INT32_MAX, kMaxShift};
  if (!std::isfinite(real)) return kLargest;
  int shift = 0;
  int64_t multiplier = std::llround(std::ldexp(std::frexp(real, &shift), 31));
  if (multiplier > INT32_MAX) {
    multiplier /= 2;
    ++shift;
  }
  if (shift < kMinShift) return {};
  return shift > kMaxShift ? kLargest : Scale{static_cast<int32_t>(multiplier), shift};
}

Scale MeanScale(Scale scale, int64_t count) {
  const int shift = std::min<int>(std::bit_width<uint64_t>(count) - 1, scale.shift - kMinShift);
  return {static_cast<int32_t>((int64_t{scale.multiplier} << shift) / count), scale.shift - shift};
}

int32_t Quantize(float real, Quantization quantization, ElementType element) {
  const double value = double{std::round(real / quantization.scale)} + quantization.zero_point;
  return static_cast<int32_t>(std::clamp<double>(value, Lowest(element), Lowest(element) + 255));
}

std::vector<float> Thresholds(Quantization quantization, ElementType element) {
  const int64_t infinity = std::bit_cast<int32_t>(std::numeric_limits<float>::infinity());
  std::vector<float> thresholds;
  for (int32_t value = Lowest(element) + 1; thresholds.size() < 255; ++value) {
    int64_t below = -infinity;
    int64_t reaches = infinity;
    while (reaches - below > 1) {
      const int64_t middle = (below + reaches) / 2;
      (Quantize(FloatOfRank(middle), quantization, element) < value ? below : reaches) = middle;
    }
    thresholds.push_back(FloatOfRank(reaches));
  }
  return thresholds;
}

std::vector<int32_t> SoftmaxExponentials(float beta, float input_scale) {
  const Scale scale = ToScale(std::ldexp(double{beta} * input_scale, kDifferenceBits));
  const double radius = std::ldexp(31, kDifferenceBits - scale.shift);
  std::vector<int32_t> exponentials(256);
  for (int32_t difference = 0; difference < 256 && difference <= radius; ++difference) {
    exponentials[difference] = Exp(tensor::Rescale(-difference, scale.multiplier, scale.shift));
  }
  return exponentials;
}

// x * clamp(x / 6 + 1/2, 0, 1), in 16 bits.
int32_t HardSwish(int32_t x, float input_scale, float output_scale) {
  const int32_t fine = x * 128;
  const float fine_scale = input_scale / 128;
  const Scale to_output = ToScale(fine_scale / output_scale);
  const Scale to_ramp = ToScale(fine_scale / (3.0F / 32768));

  // The ramp runs from -1 to 1 as x runs from -3 to 3.
  int32_t ramp = 0;
  if (to_ramp.shift > 0) {
    const int32_t half = SaturateTo16(int64_t{fine} << (to_ramp.shift - 1));
    ramp = SaturateTo16(2 * MultiplyQ15(half, to_ramp));
  } else {
    ramp = RoundingShiftRight(MultiplyQ15(fine, to_ramp), -to_ramp.shift);
  }
  const int32_t product = ((ramp + (1 << 15)) >> 1) * MultiplyQ15(fine, to_output) / (1 << 15);
  return to_output.shift > 0 ? SaturateTo16(int64_t{product} << to_output.shift)
                             : RoundingShiftRight(product, -to_output.shift);
}

}  // namespace sluice::tflite
