// One register block of a filter: a few pixels of a row, by a few vectors of channels. The loops
// over them unroll once the constants are known, which leaves every sum in a register.

#ifndef BACKENDS_CPU_KERNELS_BLOCK_H_
#define BACKENDS_CPU_KERNELS_BLOCK_H_

#include "backends/cpu/kernels/vectors.h"

namespace sluice::cpu {

SLUICE_INLINE Words LoadWeights(const FilterConstants& c, const char* from) {
  if (c.form == Form::kHalves) {
    const auto wide = Convert<Halves>(Load<Vector<int8_t, 2 * kLanes>>(from));
    return As<Words>(wide - static_cast<int16_t>(c.weight_zero_point));
  }
  if (c.form == Form::kFloatsByBytes) {
    const auto wide = Convert<Words>(Load<Vector<int8_t, kLanes>>(from));
    return As<Words>(Convert<Floats>(wide - c.weight_zero_point));
  }
  return Load<Words>(from);
}

SLUICE_INLINE Words AddProducts(Form form, Words sums, Words inputs, Words weights) {
  if (kHasByteProducts && form == Form::kBytes) return AddByteProducts(sums, inputs, weights);
  if (form == Form::kHalves) return AddHalfProducts(sums, inputs, weights);
  return As<Words>(
      __builtin_elementwise_fma(As<Floats>(inputs), As<Floats>(weights), As<Floats>(sums)));
}

SLUICE_INLINE intptr_t StepWeightBytes(const FilterConstants& c) {
  return c.vectors * kLanes * WeightBytes(c.form);
}

SLUICE_INLINE intptr_t OutputBytes(const FilterConstants& c) {
  return c.finishing.scaling == Scaling::kAny || c.finishing.scaling == Scaling::kSmall
             ? 1
             : kWordBytes;
}

// The table's entries for one vector of channels.
struct Channels {
  Words bias;
  Words multiplier;
  Words shift;
};

// A pixel takes all the unrolled steps before the next does. If they are taps, neighbours then load
// the same words one after the other, and LLVM keeps those in registers.
SLUICE_INLINE void TakeSteps(const FilterConstants& c, const char* inputs, const char* weights,
                             Words* sums) {
  Words loaded[kMaxUnroll * kMaxVectors];
  UNROLLED
  for (int i = 0; i < c.unroll * c.vectors; ++i) {
    loaded[i] = LoadWeights(c, weights + i * kLanes * WeightBytes(c.form));
  }
  UNROLLED
  for (int i = 0; i < c.pixels * c.unroll * c.vectors; ++i) {
    const intptr_t v = i % c.vectors;
    const intptr_t step = i / c.vectors % c.unroll;
    const intptr_t pixel = i / c.vectors / c.unroll;
    const char* word = inputs + pixel * c.pixel_stride + step * c.steps[2].stride;
    const Words x =
        c.is_depthwise != 0 ? Load<Words>(word + v * kVectorBytes) : Splat(Load<int32_t>(word));
    Words& sum = sums[pixel * c.vectors + v];
    sum = AddProducts(c.form, sum, x, loaded[step * c.vectors + v]);
  }
}

SLUICE_INLINE Words Scaled(const FilterConstants& c, Words sum, const Channels& channels) {
  const auto& [bias, multiplier, shift] = channels;
  if (c.finishing.scaling == Scaling::kSmall) {
    return RescaleSmall(sum, multiplier, -shift, c.finishing.rounds_negatives != 0);
  }
  if (c.finishing.scaling == Scaling::kAny) {
    const Words left = shift > 0 ? shift : Words{};
    return RoundingShiftRight(MultiplyQ31(sum << left, multiplier), left - shift);
  }
  if (!HasFloats(c.form)) return sum;
  auto x = As<Floats>(sum);
  if (c.finishing.scaling == Scaling::kFloat) x = x * As<Floats>(multiplier) + As<Floats>(bias);
  return As<Words>(Clamp(x, Splat<Floats>(c.finishing.bounds.float_min),
                         Splat<Floats>(c.finishing.bounds.float_max)));
}

// `window` is the first staged word of the first pixel. The results lie pixel after pixel.
SLUICE_INLINE void ComputeBlock(const FilterConstants& c, const char* window, const char* weights,
                                const Channels* channels, Words* results) {
  const int count = c.pixels * c.vectors;
  Words sums[kMaxSums];
  UNROLLED
  for (int i = 0; i < count; ++i) {
    sums[i] = c.finishing.scaling == Scaling::kFloat ? Words{} : channels[i % c.vectors].bias;
  }
  const auto& [outer, middle, inner] = c.steps;
  ROLLED
  for (intptr_t i = 0; i < outer.count; ++i) {
    ROLLED
    for (intptr_t j = 0; j < middle.count; ++j) {
      ROLLED
      for (intptr_t k = 0; k < inner.count; k += c.unroll) {
        TakeSteps(c, window + i * outer.stride + j * middle.stride + k * inner.stride, weights,
                  sums);
        weights += c.unroll * StepWeightBytes(c);
      }
    }
  }
  UNROLLED
  for (int i = 0; i < count; ++i) results[i] = Scaled(c, sums[i], channels[i % c.vectors]);
  if (OutputBytes(c) == kWordBytes) return;
  UNROLLED
  for (int i = count; i % 4 != 0; ++i) results[i] = Words{};
  UNROLLED
  for (int i = 0; i < count; i += 4)
    results[i / 4] = As<Words>(Finished(results + i, c.finishing.bounds));
}

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_KERNELS_BLOCK_H_
