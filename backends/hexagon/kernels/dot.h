// A fully connected layer on few rows, as dot products with the inputs in the lanes. Its weights
// can be cut between any two groups of outputs, however long a row is.
//
// A group's constants are one vector with its biases, multipliers and shifts, and then a vector of
// weights for each of its outputs, for each vector of the input.

#ifndef BACKENDS_HEXAGON_KERNELS_DOT_H_
#define BACKENDS_HEXAGON_KERNELS_DOT_H_

#include <stdint.h>

#include "backends/hexagon/kernels/constants.h"

namespace sluice::hexagon {

inline constexpr int32_t kMaxDotOutputs = 8;

struct DotConstants {
  int32_t input_bytes;
  int32_t group_outputs;
  Requantisation requantisation;
};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_DOT_H_
