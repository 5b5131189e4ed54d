#include "backends/hexagon/kernels/resize.h"

#include "backends/hexagon/kernels/hvx.h"

namespace sluice::hexagon {
namespace {

constexpr int32_t kOne = 1 << kResizeWeightBits;

// low * (kOne - weight) + high * weight, as words. Element j has the bytes 4 * i + j.
struct Blend {
  Blend(Vector low, Vector high, int32_t weight) {
    const VectorPair lows = Q6_Wh_vsxt_Vb(low);
    const VectorPair highs = Q6_Wh_vsxt_Vb(high);
    const auto mix = [&](Vector a, Vector b) {
      return Q6_Ww_vmpyacc_WwVhRh(Q6_Ww_vmpy_VhRh(a, (kOne - weight) * 0x10001), b,
                                  weight * 0x10001);
    };
    const VectorPair even = mix(Q6_V_lo_W(lows), Q6_V_lo_W(highs));
    const VectorPair odd = mix(Q6_V_hi_W(lows), Q6_V_hi_W(highs));
    words[0] = Q6_V_lo_W(even);
    words[1] = Q6_V_lo_W(odd);
    words[2] = Q6_V_hi_W(even);
    words[3] = Q6_V_hi_W(odd);
  }

  Vector words[4];
};

Vector Interpolate(const uint8_t* above, const uint8_t* below, int32_t row_weight,
                   const ResizeTap& column, int32_t channels) {
  const auto across = [&](const uint8_t* row) {
    return Blend(Load(row + column.low * channels), Load(row + column.high * channels),
                 column.weight);
  };
  const Blend top = across(above);
  const Blend bottom = across(below);
  Vector sums[4];
  UNROLLED
  for (int32_t j = 0; j < 4; ++j) {
    const Vector sum =
        Q6_Vw_vmpyiacc_VwVwRh(Q6_Vw_vmpyi_VwRh(top.words[j], (kOne - row_weight) * 0x10001),
                              bottom.words[j], row_weight * 0x10001);
    sums[j] = Q6_Vw_vasracc_VwVwR(sum, sum, 31);  // So that ties go away from zero.
  }
  constexpr int32_t kLastShift = 2 * kResizeWeightBits - 16;
  return Q6_Vb_vasr_VhVhR_rnd_sat(Q6_Vh_vshuffo_VhVh(sums[3], sums[1]),
                                  Q6_Vh_vshuffo_VhVh(sums[2], sums[0]), kLastShift);
}

}  // namespace

extern "C" void hvx_resize(const ResizeConstants& k, const uint8_t* input, intptr_t images,
                           intptr_t input_rows, uint8_t* output, intptr_t, intptr_t rows,
                           intptr_t first_row) {
  const auto* columns = reinterpret_cast<const ResizeTap*>(&k + 1);
  const ResizeTap* taps = columns + k.output_width + first_row;
  const int32_t row_bytes = k.width * k.channels;
  const uint8_t* end = output + images * rows * k.output_width * k.channels;
  const int32_t top = Max(first_row * k.step - k.pad, 0) / k.divisor;
  ROLLED
  for (int32_t image = 0; image < images; ++image, input += input_rows * row_bytes) {
    ROLLED
    for (int32_t y = 0; y < rows; ++y) {
      const ResizeTap row = taps[y];
      const uint8_t* above = input + (row.low - top) * row_bytes;
      const uint8_t* below = input + (row.high - top) * row_bytes;
      ROLLED
      for (int32_t x = 0; x < k.output_width; ++x, output += k.channels) {
        const ResizeTap column = columns[x];
        ROLLED
        for (int32_t c = 0; c < k.channels; c += kVectorBytes) {
          StoreBefore(output + c,
                      k.blends != 0
                          ? Interpolate(above + c, below + c, row.weight, column, k.channels)
                          : Load(above + column.low * k.channels + c),
                      end);
        }
      }
    }
  }
}

}  // namespace sluice::hexagon
