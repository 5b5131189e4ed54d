// What the kernels and the select pass agree on. A kernel is specialised for a struct of int32_t.

#ifndef BACKENDS_HEXAGON_KERNELS_CONSTANTS_H_
#define BACKENDS_HEXAGON_KERNELS_CONSTANTS_H_

#include <stdint.h>

namespace sluice::hexagon {

inline constexpr int32_t kVectorBytes = 128;
inline constexpr int32_t kWordLanes = 32;
inline constexpr int32_t kL1LineBytes = 32;

// A table has an entry for each value of a byte. One instruction looks in one part of it.
inline constexpr int32_t kTableBytes = 256;
inline constexpr int32_t kTablePart = 32;

// How 32-bit sums become bytes. A shift is stored as the right shift less one.
struct Requantisation {
  enum Shifts : int32_t {
    kRight,
    kAny,   // Some stored shift is negative, which takes longer.
    kNone,  // The product's rounding is the only one.
  };

  int32_t per_channel;  // Otherwise `multiplier` and `shift` serve every lane.
  int32_t multiplier;
  int32_t shift;
  Shifts shifts;
  int32_t zero_point;
  int32_t min;
  int32_t max;
};

// A convolution's geometry, and the patch of its input that is staged at a time.
struct PatchConstants {
  // A `flat` image is one pixel wide, and its blocks run down the rows. 1x1 layers become flat.
  int32_t flat;
  int32_t width;
  int32_t channels;
  int32_t output_width;
  int32_t row_stride;
  int32_t row_span;  // The input rows from a window's first to its last.
  int32_t pad_top;
  int32_t pad_left;

  int32_t pad_value;   // As staged.
  int32_t patch_rows;  // Of output.
  int32_t pixel_pitch;
  int32_t row_pitch;
  // Each run of pixels that is staged starts on a vector: in the input, and in the patch.
  int32_t aligned_input;
  int32_t aligned_patch;
  // Above 0, the input has 16 bits. The patch is its high bytes, and the low ones are this far on.
  int32_t plane_pitch;
};

// Which instruction moves bytes between lanes, under a vector of controls.
enum class Network : int32_t { kNone, kDelta, kReverseDelta };

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_CONSTANTS_H_
