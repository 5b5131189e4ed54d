#include "backends/hexagon/kernels/dot.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/requantise.h"

namespace sluice::hexagon {
namespace {

struct Channels {
  Vector bias;
  Vector multiplier;
  Vector shift;
};

Channels LoadChannels(const DotConstants& k, const Vector* stored) {
  const Requantisation& r = k.requantisation;
  if (r.per_channel == 0) return {stored[0], Q6_V_vsplat_R(r.multiplier), Q6_V_vsplat_R(r.shift)};
  const auto from = [&](int32_t lane) {
    const Vector vector = stored[lane / kWordLanes];
    return lane % kWordLanes == 0 ? vector : Q6_V_vror_VR(vector, 4 * lane);
  };
  return {stored[0], from(k.group_outputs), from(2 * k.group_outputs)};
}

// Adds the field at `bit` of each lane's words, and moves `bit` past it.
Vector AddField(Vector to, const PackedField& field, const Vector* words, int32_t& bit) {
  to = Q6_Vw_vadd_VwVw(to, Q6_V_vsplat_R(field.lowest));
  if (field.bits == 0) return to;
  const Vector* word = words + bit / 32;
  const int32_t first = bit % 32;
  bit += field.bits;
  Vector value = first == 0 ? word[0] : Q6_Vuw_vlsr_VuwR(word[0], first);
  if (first + field.bits > 32) value = Q6_Vw_vaslacc_VwVwR(value, word[1], 32 - first);
  return Q6_Vw_vadd_VwVw(to, Q6_V_vand_VV(value, Q6_V_vsplat_R(~0U >> (32 - field.bits))));
}

Channels Corrected(const DotCorrections& k, Channels channels, const Vector* words, int32_t& bit) {
  if (k.ratio != 0) {
    const Vector product = RoundingDoublingHighProduct(channels.multiplier, Q6_V_vsplat_R(k.ratio));
    const Mask is_low = Q6_Q_vcmp_gt_VwVw(Q6_V_vsplat_R(1 << 30), product);
    channels.multiplier = Q6_Vw_condacc_QVwVw(is_low, product, product);
    channels.shift = Q6_Vw_condacc_QVwVw(is_low, channels.shift, Q6_V_vsplat_R(1));
  }
  return {AddField(channels.bias, k.bias, words, bit),
          AddField(channels.multiplier, k.multiplier, words, bit),
          AddField(channels.shift, k.shift, words, bit)};
}

// Moves the corrections of the block that starts at `bit` to the start of `words`.
void AlignCorrections(const Vector* stored, int32_t bit, int32_t bits, Vector* words) {
  stored += bit >> 5;
  UNROLLED
  for (int32_t i = 0; 32 * i < bits; ++i) {
    // In two steps, since a shift by 32 is one by 0.
    words[i] = Q6_Vw_vaslacc_VwVwR(Q6_Vuw_vlsr_VuwR(stored[i], bit & 31),
                                   Q6_Vw_vadd_VwVw(stored[i + 1], stored[i + 1]), ~bit & 31);
  }
}

// Multiplies the first `bytes` of `inputs`, which are whole words, and moves `weights` on.
void Accumulate(const DotConstants& k, Vector inputs, int32_t bytes, const Vector*& weights,
                Vector* sums) {
  UNROLLED
  for (int32_t filled = bytes; filled < kVectorBytes; filled *= 2) {
    inputs = Q6_V_vmux_QVV(Q6_Q_vsetq_R(filled), inputs, Q6_V_vror_VR(inputs, -filled));
  }
  const Vector next = bytes == kVectorBytes ? inputs : Q6_V_vror_VR(inputs, -bytes);
  UNROLLED
  for (int32_t step = 0; step < Min(k.group_outputs, bytes / 4); ++step) {
    const Vector turned = step == 0 ? inputs : Q6_V_valign_VVR(next, inputs, 4 * step);
    UNROLLED
    for (int32_t i = 0; i < k.groups; ++i) {
      sums[i] = Q6_Vw_vrmpyacc_VwVbVb(sums[i], turned, *weights++);
    }
  }
}

// Without the biases. Moves `constants` on to the next block.
void SumBlock(const DotConstants& k, const uint8_t* input, const Vector*& constants, Vector* sums) {
  constants += k.FieldVectors() * k.groups;
  UNROLLED
  for (int32_t i = 0; i < k.groups; ++i) sums[i] = Q6_V_vzero();
  const int32_t rest = k.input_bytes % kVectorBytes;
  AS_WRITTEN
  for (int32_t at = 0; at < k.input_bytes - rest; at += kVectorBytes) {
    Accumulate(k, Load(input + at), kVectorBytes, constants, sums);
  }
  if (rest > 0) Accumulate(k, Load(input + k.input_bytes - rest), (rest + 3) & -4, constants, sums);
  UNROLLED
  for (int32_t lanes = k.group_outputs; lanes < kWordLanes; lanes *= 2) {
    sums[0] = Q6_Vw_vadd_VwVw(sums[0], Q6_V_vror_VR(sums[0], 4 * lanes));
  }
}

// Likewise moves `constants` on.
Vector Block(const DotConstants& k, const DotCorrections* corrections, const uint8_t* input,
             const Vector*& constants, const Vector* words) {
  const Requantisation& r = k.requantisation;
  const Vector* stored = constants;
  Vector sums[kMaxDotGroups];
  SumBlock(k, input, constants, sums);
  Vector halves[kMaxDotGroups];
  int32_t bit = 0;
  UNROLLED
  for (int32_t i = 0; i < k.groups; ++i, stored += k.FieldVectors()) {
    Channels c = LoadChannels(k, stored);
    if (corrections != nullptr) c = Corrected(*corrections, c, words, bit);
    halves[i] = ScaleToHalves(r, Q6_Vw_vadd_VwVw(sums[i], c.bias), c.multiplier, c.shift);
  }
  UNROLLED
  for (int32_t i = k.groups; i < kMaxDotGroups; ++i) halves[i] = halves[i % k.groups];
  return FinishInOrder(r, halves);
}

void Rows(const DotConstants& k, const DotCorrections* corrections, const uint8_t* input,
          const Vector* weights, const Vector* stored, int32_t first_block, uint8_t* output,
          int32_t rows, int32_t outputs, int32_t output_pitch) {
  const int32_t block_bits = corrections == nullptr ? 0 : k.groups * corrections->GroupBits();
  const int32_t block_outputs = k.groups * k.group_outputs;
  ROLLED
  for (; rows > 0; --rows, input += k.input_bytes, output += output_pitch) {
    const Vector* constants = weights;
    int32_t bit = first_block * block_bits;
    AS_WRITTEN
    for (int32_t first = 0; first < outputs; first += block_outputs, bit += block_bits) {
      KeepDmaGoing();
      Vector words[3 * kMaxDotGroups];
      AlignCorrections(stored, bit, block_bits, words);
      PreventHoisting(input);
      StorePart(output + first, Block(k, corrections, input, constants, words),
                Min(outputs - first, block_outputs));
    }
  }
}

}  // namespace

extern "C" {

void hvx_dot_v2(const DotConstants& k, const uint8_t* input, intptr_t /*rows*/,
                const Vector* weights, intptr_t /*blocks*/, uint8_t* output, intptr_t rows,
                intptr_t outputs, intptr_t output_pitch) {
  Rows(k, nullptr, input, weights, nullptr, 0, output, rows, outputs, output_pitch);
}

void hvx_corrected_dot(const CorrectedDotConstants& k, const uint8_t* input, intptr_t /*rows*/,
                       const Vector* weights, intptr_t /*blocks*/, const Vector* corrections,
                       uint8_t* output, intptr_t rows, intptr_t outputs, intptr_t output_pitch,
                       intptr_t first_block) {
  Rows(k.dot, &k.corrections, input, weights, corrections, first_block, output, rows, outputs,
       output_pitch);
}

void hvx_dot_sums(const DotConstants& k, const uint8_t* input, intptr_t /*rows*/,
                  const Vector* weights, intptr_t /*blocks*/, uint8_t* output, intptr_t rows,
                  intptr_t bytes, intptr_t output_pitch) {
  const int32_t group_bytes = 4 * k.group_outputs;
  ROLLED
  for (; rows > 0; --rows, input += k.input_bytes, output += output_pitch) {
    const Vector* constants = weights;
    AS_WRITTEN
    for (int32_t first = 0; first < bytes; first += k.groups * group_bytes) {
      KeepDmaGoing();
      PreventHoisting(input);
      const Vector* biases = constants;
      Vector sums[kMaxDotGroups];
      SumBlock(k, input, constants, sums);
      UNROLLED
      for (int32_t i = 0; i < k.groups; ++i) {
        const int32_t at = first + i * group_bytes;
        if (at < bytes)
          StoreBefore(output + at, Q6_Vw_vadd_VwVw(sums[i], biases[i]), output + bytes);
      }
    }
  }
}

}  // extern "C"

}  // namespace sluice::hexagon
