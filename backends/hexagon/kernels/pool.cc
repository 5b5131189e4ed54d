#include "backends/hexagon/kernels/pool.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/requantise.h"

namespace sluice::hexagon {
namespace {

// The part of a window that is not padding.
struct Patch {
  const uint8_t* first;
  int32_t rows;
  int32_t columns;
  int32_t row_stride;
  int32_t column_stride;
};

// Visits rows `begin` to `end`, which are not empty.
template <typename Visit>
void Scan(const Patch& patch, int32_t begin, int32_t end, const Visit& visit) {
  __builtin_assume(begin < end && patch.columns > 0);
  const uint8_t* row = patch.first + begin * patch.row_stride;
  for (int32_t y = begin; y < end; ++y, row += patch.row_stride) {
    for (int32_t x = 0; x < patch.columns; ++x) visit(Load(row + x * patch.column_stride));
  }
}

Vector Largest(const PoolConstants& k, const Patch& patch) {
  Vector largest = Q6_Vb_vsplat_R(k.requantisation.min);
  Scan(patch, 0, patch.rows, [&](Vector bytes) { largest = Q6_Vb_vmax_VbVb(largest, bytes); });
  if (k.requantisation.max == INT8_MAX) return largest;
  return Q6_Vb_vmin_VbVb(largest, Q6_Vb_vsplat_R(k.requantisation.max));
}

Vector AverageToHalves(const PoolConstants& k, Vector sums, int32_t count) {
  const bool padded = k.rows.is_padded != 0 || k.columns.is_padded != 0;
  const Vector multiplier = Q6_V_vsplat_R(
      padded ? reinterpret_cast<const int32_t*>(&k + 1)[count - 1] : k.requantisation.multiplier);
  const Vector words = Q6_Vw_vasl_VwR(sums, 2);
  const Vector high =
      Q6_Vw_vmpyoacc_VwVwVh_s1_sat_shift(Q6_Vw_vmpye_VwVuh(words, multiplier), words, multiplier);
  return Q6_Vw_vasr_VwR(high, 31 - __builtin_clz(count));
}

Vector Mean(const PoolConstants& k, const Patch& patch) {
  const Vector bias = Q6_V_vsplat_R(k.bias);
  const Vector zero = Q6_V_vzero();
  VectorPair even = Q6_W_vcombine_VV(bias, bias);
  VectorPair odd = even;
  const int32_t band = kShortSumTerms / k.columns.size;
  int32_t row = 0;
  ROLLED
  do {
    VectorPair sums = Q6_W_vcombine_VV(zero, zero);
    Scan(patch, row, k.rows.size <= band ? patch.rows : Min(row + band, patch.rows),
         [&](Vector bytes) { sums = Q6_Wh_vmpyacc_WhVbVb(sums, bytes, Q6_Vb_vsplat_R(1)); });
    even = Q6_Ww_vaddacc_WwVhVh(even, Q6_V_lo_W(sums), zero);
    odd = Q6_Ww_vaddacc_WwVhVh(odd, Q6_V_hi_W(sums), zero);
    row += band;
  } while (k.rows.size > band && row < patch.rows);

  const Requantisation& r = k.requantisation;
  Vector halves[4] = {Q6_V_lo_W(even), Q6_V_lo_W(odd), Q6_V_hi_W(even), Q6_V_hi_W(odd)};
  UNROLLED
  for (Vector& words : halves) {
    words = k.kind == PoolConstants::kAverage
                ? AverageToHalves(k, words, patch.rows * patch.columns)
                : ScaleToHalves(r, words, Q6_V_vsplat_R(r.multiplier), Q6_V_vsplat_R(r.shift));
  }
  return FinishInterleaved(r, halves);
}

struct Range {
  int32_t first;
  int32_t count;
};

// What is inside `extent` of the window that starts at `start`.
Range Inside(const PoolConstants::Slide& slide, int32_t start, int32_t extent) {
  if (slide.is_padded == 0) return {start, slide.size};
  return {Max(start, 0), Min(start + slide.size, extent) - Max(start, 0)};
}

// The pixels that one vector gives, from column `x` of the output on.
int32_t PixelsFrom(const PoolConstants& k, int32_t x) {
  const PoolConstants::Slide& slide = k.columns;
  if (k.pixels == 1 || slide.is_padded == 0) return k.pixels;
  if (x * slide.stride < slide.pad_before) return 1;
  const int32_t last_inside = (k.width + slide.pad_before - slide.size) / slide.stride;
  return Min(Max(last_inside + 1 - x, 1), k.pixels);
}

Vector CloseUp(const PoolConstants& k, Vector pixels) {
  return Permute(pixels, Load(reinterpret_cast<const uint8_t*>(k.controls)), k.network);
}

}  // namespace

extern "C" void hvx_pool(const PoolConstants& k, const uint8_t* input, intptr_t images,
                         intptr_t input_rows, intptr_t channels, intptr_t image_stride,
                         intptr_t row_stride, intptr_t column_stride, uint8_t* output, intptr_t,
                         intptr_t output_rows, intptr_t, intptr_t first_row) {
  __builtin_assume(images > 0 && output_rows > 0 && channels > 0);
  const uint8_t* end = output + images * output_rows * k.output_width * channels;
  const int32_t top = Min(first_row * k.rows.stride - k.rows.pad_before, 0);
  ROLLED
  for (int32_t image = 0; image < images; ++image, input += image_stride) {
    ROLLED
    for (int32_t y = 0; y < output_rows; ++y) {
      const Range rows = Inside(k.rows, top + y * k.rows.stride, input_rows);
      ROLLED
      for (int32_t x = 0; x < k.output_width;) {
        const Range columns =
            Inside(k.columns, x * k.columns.stride - k.columns.pad_before, k.width);
        const uint8_t* corner = input + rows.first * row_stride + columns.first * column_stride;
        ROLLED
        for (int32_t c = 0; c < channels; c += kVectorBytes) {
          const Patch patch = {corner + c, rows.count, columns.count, row_stride, column_stride};
          const Vector result = k.kind == PoolConstants::kMax ? Largest(k, patch) : Mean(k, patch);
          StoreBefore(output + x * channels + c, CloseUp(k, result), end);
        }
        x += PixelsFrom(k, x);
      }
      output += k.output_width * channels;
    }
  }
}

}  // namespace sluice::hexagon
