#include "backends/hexagon/kernels/dot.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/requantise.h"

namespace sluice::hexagon {
namespace {

// Lane i of the result is the sum of all lanes of sums[i].
Vector AddLanes(Vector* sums, int32_t count) {
  UNROLLED
  for (int32_t lanes = kWordLanes; lanes > 1; lanes /= 2, count = (count + 1) / 2) {
    UNROLLED
    for (int32_t i = 0; i < count; i += 2) {
      const VectorPair dealt = Q6_W_vdeal_VVR(sums[Min(i + 1, count - 1)], sums[i], -4);
      sums[i / 2] = Q6_Vw_vadd_VwVw(Q6_V_lo_W(dealt), Q6_V_hi_W(dealt));
    }
  }
  return sums[0];
}

// Moves `constants` on to the next group.
Vector Group(const DotConstants& k, const uint8_t* input, const Vector*& constants) {
  const Vector scales = *constants++;
  Vector sums[kMaxDotOutputs];
  UNROLLED
  for (int32_t i = 0; i < k.group_outputs; ++i) sums[i] = Q6_V_vzero();
  ROLLED
  for (int32_t at = 0; at < k.input_bytes; at += kVectorBytes) {
    const Vector inputs = Load(input + at);
    UNROLLED
    for (int32_t i = 0; i < k.group_outputs; ++i) {
      sums[i] = Q6_Vw_vrmpyacc_VwVbVb(sums[i], inputs, *constants++);
    }
  }
  const Vector half = ScaleToHalves(
      k.requantisation, Q6_Vw_vadd_VwVw(AddLanes(sums, k.group_outputs), scales),
      Q6_V_vror_VR(scales, 4 * kMaxDotOutputs), Q6_V_vror_VR(scales, 8 * kMaxDotOutputs));
  const Vector halves[] = {half, half, half, half};
  return FinishInOrder(k.requantisation, halves);
}

}  // namespace

extern "C" void hvx_dot(const DotConstants& k, const uint8_t* input, intptr_t /*rows*/,
                        const Vector* weights, intptr_t /*groups*/, uint8_t* output, intptr_t rows,
                        intptr_t outputs, intptr_t output_pitch) {
  ROLLED
  for (; rows > 0; --rows, input += k.input_bytes, output += output_pitch) {
    const Vector* constants = weights;
    AS_WRITTEN
    for (int32_t first = 0; first < outputs; first += k.group_outputs) {
      StorePart(output + first, Group(k, input, constants), Min(outputs - first, k.group_outputs));
    }
  }
}

}  // namespace sluice::hexagon
