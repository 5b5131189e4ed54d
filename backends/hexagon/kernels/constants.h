// What the kernels and the select pass agree on. A kernel is specialised for a struct of int32_t.

#ifndef BACKENDS_HEXAGON_KERNELS_CONSTANTS_H_
#define BACKENDS_HEXAGON_KERNELS_CONSTANTS_H_

#include <stdint.h>

namespace sluice::hexagon {

inline constexpr int32_t kVectorBytes = 128;
inline constexpr int32_t kWordLanes = 32;

// How 32-bit sums become bytes. A shift is stored as the right shift less one.
struct Requantisation {
  int32_t per_channel;  // Otherwise `multiplier` and `shift` serve every lane.
  int32_t multiplier;
  int32_t shift;
  int32_t any_shift;  // Some stored shift is negative, which takes longer.
  int32_t zero_point;
  int32_t min;
  int32_t max;
};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_CONSTANTS_H_
