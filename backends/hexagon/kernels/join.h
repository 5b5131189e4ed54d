// Rows that are made of pieces: two inputs, or one between runs of a value.

#ifndef BACKENDS_HEXAGON_KERNELS_JOIN_H_
#define BACKENDS_HEXAGON_KERNELS_JOIN_H_

#include <stdint.h>

namespace sluice::hexagon {

// The bytes of a whole row.
struct ConcatConstants {
  int32_t a_bytes;
  int32_t b_bytes;
};

struct PadConstants {
  int32_t before;
  int32_t after;
  int32_t value;  // Four bytes.
};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_JOIN_H_
