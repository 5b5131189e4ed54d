// Copies input into a patch: padded, and made unsigned. These functions write whole vectors, in
// rising order, so each store overwrites the overrun of the one before.

#ifndef BACKENDS_HEXAGON_KERNELS_STAGING_H_
#define BACKENDS_HEXAGON_KERNELS_STAGING_H_

#include "backends/hexagon/kernels/constants.h"
#include "backends/hexagon/kernels/hvx.h"

namespace sluice::hexagon {

inline int32_t VectorsOf(uint32_t bytes) { return (bytes + kVectorBytes - 1) / kVectorBytes; }

inline int32_t Planes(const PatchConstants& k) { return k.plane_pitch != 0 ? 2 : 1; }
inline int32_t InputPixelBytes(const PatchConstants& k) { return k.channels * Planes(k); }

// `bytes` are those of a plane.
inline void StageBytes(const PatchConstants& k, uint8_t* to, const uint8_t* from, int32_t bytes) {
  ROLLED
  for (int32_t n = VectorsOf(bytes); n > 0;
       --n, to += kVectorBytes, from += Planes(k) * kVectorBytes) {
    Vector high = Load(from, k.aligned_input != 0);
    if (Planes(k) > 1) {
      const VectorPair dealt =
          Q6_W_vdeal_VVR(Load(from + kVectorBytes, k.aligned_input != 0), high, -1);
      Store(to + k.plane_pitch, Q6_V_lo_W(dealt), k.aligned_patch != 0);
      high = Q6_V_hi_W(dealt);
    }
    Store(to, Q6_V_vxor_VV(high, Q6_Vb_vsplat_R(0x80)), k.aligned_patch != 0);
  }
}

inline void StagePadding(const PatchConstants& k, uint8_t* to, int32_t bytes,
                         bool aligned = false) {
  ROLLED
  for (int32_t n = VectorsOf(bytes); n > 0; --n, to += kVectorBytes) {
    Store(to, Q6_Vb_vsplat_R(k.pad_value), aligned);
    if (Planes(k) > 1) Store(to + k.plane_pitch, Q6_V_vzero(), aligned);
  }
}

inline void StagePixels(const PatchConstants& k, uint8_t* to, const uint8_t* from, int32_t pixels) {
  if (k.pixel_pitch == k.channels) return StageBytes(k, to, from, pixels * k.channels);
  ROLLED
  for (int32_t x = 0; x < pixels; ++x) {
    StageBytes(k, to + x * k.pixel_pitch, from + x * InputPixelBytes(k), k.channels);
  }
}

// Stages `pixels` of a flat image from `first` on. Those outside the view are padding.
inline void StageColumn(const PatchConstants& k, uint8_t* to, const uint8_t* input,
                        int32_t input_rows, int32_t first, int32_t pixels) {
  const int32_t before = Min(Max(-first, 0), pixels);
  const int32_t after = Min(Max(first + pixels - input_rows, 0), pixels - before);
  StagePadding(k, to, before * k.pixel_pitch);
  StagePixels(k, to + before * k.pixel_pitch, input + (first + before) * InputPixelBytes(k),
              pixels - before - after);
  StagePadding(k, to + (pixels - after) * k.pixel_pitch, after * k.pixel_pitch);
}

// Stages every `step`-th row from `first` to before `end`. Rows outside the view are padding.
inline void StageRows(const PatchConstants& k, uint8_t* to, const uint8_t* input,
                      int32_t input_rows, int32_t first, int32_t end, int32_t step) {
  const int32_t left = k.pad_left * k.pixel_pitch;
  const int32_t right = left + k.width * k.pixel_pitch;
  StagePadding(k, to, left);
  ROLLED
  for (int32_t y = first; y < end; y += step, to += k.row_pitch) {
    if (static_cast<uint32_t>(y) < static_cast<uint32_t>(input_rows)) {
      StagePixels(k, to + left, input + y * k.width * InputPixelBytes(k), k.width);
      StagePadding(k, to + right, k.row_pitch - right + left,
                   k.aligned_patch != 0 && (right - left) % kVectorBytes == 0);
    } else {
      StagePadding(k, to + left, k.row_pitch, k.aligned_patch != 0);
    }
  }
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_STAGING_H_
