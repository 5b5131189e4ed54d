// Copies input into a band: padded, and made unsigned. These functions write whole vectors, in
// rising order, so each mends the spill of the last.

#ifndef BACKENDS_HEXAGON_KERNELS_STAGING_H_
#define BACKENDS_HEXAGON_KERNELS_STAGING_H_

#include "backends/hexagon/kernels/constants.h"
#include "backends/hexagon/kernels/hvx.h"

namespace sluice::hexagon {

inline void StageBytes(uint8_t* to, const uint8_t* from, int32_t bytes, bool aligned) {
  const Vector sign = Q6_Vb_vsplat_R(0x80);
  int32_t i = 0;
  AS_WRITTEN
  for (; i + kVectorBytes < bytes; i += 2 * kVectorBytes) {
    const Vector first = Load(from + i);
    const Vector second = Load(from + i + kVectorBytes);
    Store(to + i, Q6_V_vxor_VV(first, sign), aligned);
    Store(to + i + kVectorBytes, Q6_V_vxor_VV(second, sign), aligned);
  }
  if (i < bytes) Store(to + i, Q6_V_vxor_VV(Load(from + i), sign), aligned);
}

inline void StagePadding(const BandConstants& k, uint8_t* to, int32_t bytes) {
  ROLLED
  for (int32_t i = 0; i < bytes; i += kVectorBytes) Store(to + i, Q6_Vb_vsplat_R(k.pad_value));
}

inline void StagePixels(const BandConstants& k, uint8_t* to, const uint8_t* from, int32_t pixels) {
  if (k.pixel_pitch == k.channels) return StageBytes(to, from, pixels * k.channels, k.flat != 0);
  ROLLED
  for (int32_t x = 0; x < pixels; ++x) {
    StageBytes(to + x * k.pixel_pitch, from + x * k.channels, k.channels, false);
  }
}

// Stages every `step`-th row from `first` to before `end`. Rows outside the view are padding.
inline void StageRows(const BandConstants& k, uint8_t* to, const uint8_t* input, int32_t input_rows,
                      int32_t first, int32_t end, int32_t step) {
  const int32_t left = k.pad_left * k.pixel_pitch;
  const int32_t right = left + k.width * k.pixel_pitch;
  StagePadding(k, to, left);
  ROLLED
  for (int32_t y = first; y < end; y += step, to += k.row_pitch) {
    if (static_cast<uint32_t>(y) < static_cast<uint32_t>(input_rows)) {
      StagePixels(k, to + left, input + y * k.width * k.channels, k.width);
      StagePadding(k, to + right, k.row_pitch - right + left);
    } else {
      StagePadding(k, to + left, k.row_pitch);
    }
  }
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_STAGING_H_
