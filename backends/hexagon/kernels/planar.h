// Convolution with pixels in the lanes, for layers whose output channels are too few to fill them.
//
// A patch of input is split into planes: lane x of plane j is word j of what lies under output
// pixel x. Each word of the window is then one load from a plane, and weights are the scalar
// operands of vrmpy. Rows follow each other in a plane with their padding between them, for which
// lanes compute garbage. With a row stride, each phase of the rows has a part of every plane.
// Results go to planes of four channels each, which are then merged into pixels.
//
// The weights start with the controls of two permutations, for splitting and for merging. Each
// plane of output then has four biases, multipliers and shifts, and four weights for each word.

#ifndef BACKENDS_HEXAGON_KERNELS_PLANAR_H_
#define BACKENDS_HEXAGON_KERNELS_PLANAR_H_

#include <stdint.h>

#include "backends/hexagon/kernels/constants.h"

namespace sluice::hexagon {

inline constexpr int32_t kPlaneChannels = 4;
inline constexpr int32_t kMaxMergedPlanes = 16;
inline constexpr int32_t kMaxPlanarVectors = 6;
inline constexpr int32_t kPlanarControlBytes = 2 * kVectorBytes;
inline constexpr int32_t kPlanarScaleWords = 3 * kPlaneChannels;

// How 32 pixels and their planes turn into each other.
struct Transposition {
  int32_t pixel_bytes;
  int32_t planes;
  int32_t words;  // A power of two, to which `network` spreads a pixel or from which it packs one.
  Network network;
  int32_t plane_pitch;
  int32_t aligned;  // The pixels' vectors are.
};

// The offset in the planes of each word of the window follows, in rising order.
struct PlanarConstants : PatchConstants {
  Transposition split;
  Transposition merge;
  int32_t phases;
  int32_t phase_pitch;
  // Where the input's planes start in the scratch buffer. The patch, and later the output's planes,
  // lie before them.
  int32_t planes_offset;

  int32_t reach;      // How many lanes past its pixel a window reads.
  int32_t row_lanes;  // From one row to the next, in the planes.
  int32_t vectors;    // Of pixels, in a block.
  int32_t words;
  int32_t weights_stay;  // In L1, from one patch to the next.
  Requantisation requantisation;
};

// Of the weights, for each plane of output.
constexpr int32_t PlaneWords(const PlanarConstants& k) {
  return kPlanarScaleWords + k.words * kPlaneChannels;
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_PLANAR_H_
