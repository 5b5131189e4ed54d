#include "backends/hexagon/kernels/planar.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/requantise.h"
#include "backends/hexagon/kernels/staging.h"

namespace sluice::hexagon {
namespace {

constexpr int32_t kWordsInRegisters = 4;

// Moves the even words of `count` vectors to their first half, and the odd ones to their second.
void Deal(Vector* vectors, int32_t count) {
  VectorPair pairs[kWordLanes / 2];
  UNROLLED
  for (int32_t i = 0; i < count / 2; ++i) {
    pairs[i] = Q6_W_vdeal_VVR(vectors[2 * i + 1], vectors[2 * i], -4);
  }
  UNROLLED
  for (int32_t i = 0; i < count / 2; ++i) {
    vectors[i] = Q6_V_lo_W(pairs[i]);
    vectors[i + count / 2] = Q6_V_hi_W(pairs[i]);
  }
}

// Undoes Deal.
void Shuffle(Vector* vectors, int32_t count) {
  VectorPair pairs[kMaxMergedPlanes / 2];
  UNROLLED
  for (int32_t i = 0; i < count / 2; ++i) {
    pairs[i] = Q6_W_vshuff_VVR(vectors[i + count / 2], vectors[i], -4);
  }
  UNROLLED
  for (int32_t i = 0; i < count / 2; ++i) {
    vectors[2 * i] = Q6_V_lo_W(pairs[i]);
    vectors[2 * i + 1] = Q6_V_hi_W(pairs[i]);
  }
}

void Split(const PlanarConstants& k, const uint8_t* from, int32_t pixels, const uint8_t* control,
           uint8_t* to) {
  const Transposition& t = k.split;
  const Vector spread = LoadAligned(control);
  ROLLED
  do {
    Vector vectors[kWordLanes];
    UNROLLED
    for (int32_t i = 0; i < t.words; ++i) {
      const uint8_t* at = from + i * kWordLanes / t.words * t.pixel_bytes;
      vectors[i] = Permute(Load(at, t.aligned != 0), spread, t.network);
    }
    UNROLLED
    for (int32_t count = t.words; count > 1; count /= 2) Deal(vectors, t.words);
    UNROLLED
    for (int32_t i = 0; i < t.planes; ++i) {
      StoreAligned(to + i * t.plane_pitch,
                   k.flat != 0 ? Q6_V_vxor_VV(vectors[i], Q6_Vb_vsplat_R(0x80)) : vectors[i]);
    }
    from += kWordLanes * t.pixel_bytes;
    to += kVectorBytes;
    pixels -= kWordLanes;
  } while (pixels > 0);
}

// Fills the input's planes for `rows` rows of output, from input row `first` on.
void SplitPatch(const PlanarConstants& k, const uint8_t* input, int32_t input_rows, int32_t first,
                int32_t rows, const uint8_t* control, uint8_t* scratch) {
  uint8_t* planes = scratch + k.planes_offset;
  if (k.flat != 0) return Split(k, input + first * k.channels, rows, control, planes);
  const int32_t end = first + (rows - 1) * k.row_stride + k.row_span;
  ROLLED
  for (int32_t phase = 0; phase < k.phases; ++phase, planes += k.phase_pitch) {
    StageRows(k, scratch, input, input_rows, first + phase, end, k.row_stride);
    const int32_t last_row = static_cast<uint32_t>(end - first - phase - 1) / k.row_stride;
    Split(k, scratch, last_row * k.row_lanes + k.output_width + k.reach, control, planes);
  }
}

// Asks for one line of L1 in each of L2, so that all the waits for DDR overlap.
void PrefetchToL2(const PlanarConstants& k, const Word* constants) {
  PrefetchLines(constants, (PlaneWords(k) * 4 + 2 * kVectorBytes - 2 * kL1LineBytes) / kVectorBytes,
                kVectorBytes);
}

void PrefetchToL1(const PlanarConstants& k, const Word* constants) {
  PrefetchLines(constants, (PlaneWords(k) * 4 + 2 * kL1LineBytes - 16) / kL1LineBytes);
}

// One plane of output.
void Convolve(const PlanarConstants& k, const uint8_t* planes, const Word* constants, int32_t lanes,
              uint8_t* to) {
  const auto* offsets = reinterpret_cast<const int32_t*>(&k + 1);
  const auto* weights = reinterpret_cast<const WordPair*>(constants + kPlanarScaleWords);
  const Requantisation& r = k.requantisation;
  Vector biases[kPlaneChannels];
  Vector multipliers[kPlaneChannels];
  int32_t shifts[kPlaneChannels];
  UNROLLED
  for (int32_t c = 0; c < kPlaneChannels; ++c) {
    biases[c] = Q6_V_vsplat_R(constants[c]);
    multipliers[c] =
        Q6_V_vsplat_R(r.per_channel != 0 ? constants[kPlaneChannels + c] : r.multiplier);
    shifts[c] = r.per_channel != 0 ? constants[2 * kPlaneChannels + c] : r.shift;
  }
  AS_WRITTEN
  do {
    if (k.words > kWordsInRegisters) PreventHoisting(weights);
    Vector sums[kMaxPlanarVectors][kPlaneChannels];
    UNROLLED
    for (int32_t i = 0; i < k.words; ++i) {
      const uint64_t pairs[] = {weights[2 * i], weights[2 * i + 1]};
      // Words that start in one vector share their loads.
      const uint8_t* first = OpaqueOffset(planes, offsets[i] & -kVectorBytes);
      UNROLLED
      for (int32_t v = 0; v < k.vectors; ++v) {
        const Vector pixels = LoadShifted(first, v * kVectorBytes + offsets[i] % kVectorBytes);
        UNROLLED
        for (int32_t c = 0; c < kPlaneChannels; ++c) {
          const auto four = static_cast<int32_t>(pairs[c / 2] >> (c % 2 * 32));
          sums[v][c] = i == 0 ? Q6_Vw_vrmpy_VubRb(pixels, four)
                              : Q6_Vw_vrmpyacc_VwVubRb(sums[v][c], pixels, four);
        }
      }
    }
    UNROLLED
    for (int32_t v = 0; v < k.vectors; ++v) {
      Vector halves[kPlaneChannels];
      UNROLLED
      for (int32_t c = 0; c < kPlaneChannels; ++c) {
        halves[c] =
            ScaleToHalves(r, Q6_Vw_vadd_VwVw(sums[v][c], biases[c]), multipliers[c], shifts[c]);
      }
      StoreAligned(to + v * kVectorBytes, FinishInterleaved(r, halves));
    }
    planes += k.vectors * kVectorBytes;
    to += k.vectors * kVectorBytes;
    lanes -= k.vectors * kWordLanes;
  } while (lanes > 0);
}

// Overruns into later pixels, which are merged afterwards. What would overrun `end` goes through
// `spare`.
void Merge(const PlanarConstants& k, const uint8_t* from, int32_t pixels, const uint8_t* control,
           uint8_t* to, const uint8_t* end, uint8_t* spare) {
  const Transposition& t = k.merge;
  const Vector pack = LoadAligned(control);
  const int32_t step = kWordLanes / t.words * t.pixel_bytes;
  const bool aligned = k.row_lanes == k.output_width || k.row_lanes % kWordLanes == 0;
  ROLLED
  do {
    Vector vectors[kMaxMergedPlanes];
    UNROLLED
    for (int32_t i = 0; i < t.words; ++i) {
      vectors[i] = i < t.planes ? Load(from + i * t.plane_pitch, aligned) : vectors[0];
    }
    UNROLLED
    for (int32_t count = t.words; count > 1; count /= 2) Shuffle(vectors, t.words);
    const bool direct = end - to >= (t.words - 1) * step + kVectorBytes;
    UNROLLED
    for (int32_t i = 0; i < t.words; ++i) {
      Store((direct ? to : spare) + i * step, Permute(vectors[i], pack, t.network), t.aligned != 0);
    }
    if (!direct) [[unlikely]] {
      CopyRows(to, 0, spare, 0, 1, Min(end - to, kWordLanes * t.pixel_bytes));
    }
    from += kVectorBytes;
    to += kWordLanes * t.pixel_bytes;
    pixels -= kWordLanes;
  } while (pixels > 0);
}

}  // namespace

extern "C" void hvx_planar_v3(const PlanarConstants& k, const uint8_t* input, intptr_t /*images*/,
                              intptr_t input_rows, intptr_t input_image_pitch,
                              intptr_t /*row_pitch*/, const uint8_t* weights, uint8_t* output,
                              intptr_t images, intptr_t rows, intptr_t output_image_pitch,
                              intptr_t /*row_pitch*/, uint8_t* scratch, intptr_t first_row) {
  const int32_t top = Min(first_row * k.row_stride - k.pad_top, 0);
  const int32_t row_bytes = k.output_width * k.merge.pixel_bytes;
  const bool one_line = k.row_lanes == k.output_width;
  const uint8_t* planes = scratch + k.planes_offset;
  const auto* first_constants = reinterpret_cast<const Word*>(weights + kPlanarControlBytes);
  // Weights are cold at first, and later if they are too many to stay in L1.
  bool cold = true;
  Prefetch(weights);
  Prefetch(weights + kVectorBytes);
  PrefetchToL2(k, first_constants);
  ROLLED
  for (; images > 0; --images, input += input_image_pitch, output += output_image_pitch) {
    ROLLED
    for (int32_t y = 0; y < rows; y += k.patch_rows) {
      const int32_t patch_rows = Min(k.patch_rows, rows - y);
      const int32_t lanes = (patch_rows - 1) * k.row_lanes + k.output_width;
      SplitPatch(k, input, input_rows, top + y * k.row_stride, patch_rows, weights, scratch);
      const Word* constants = first_constants;
      ROLLED
      for (int32_t plane = 0; plane < k.merge.planes; ++plane) {
        KeepDmaGoing();
        if (cold) {
          PrefetchToL1(k, constants);
          if (plane + 1 < k.merge.planes) PrefetchToL2(k, constants + PlaneWords(k));
        }
        PreventHoisting(planes);
        Convolve(k, planes, constants, lanes, scratch + plane * k.merge.plane_pitch);
        constants += PlaneWords(k);
      }
      cold = k.weights_stay == 0;
      ROLLED
      for (int32_t line = 0; line < (one_line ? 1 : patch_rows); ++line) {
        Merge(k, scratch + line * k.row_lanes * 4, one_line ? lanes : k.output_width,
              weights + kVectorBytes, output + (y + line) * row_bytes, output + rows * row_bytes,
              scratch + k.planes_offset);
      }
    }
  }
}

}  // namespace sluice::hexagon
