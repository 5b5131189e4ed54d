// The DMA state block, a ring of descriptors. The runtime and the lowering share this.

#ifndef BACKENDS_HEXAGON_RUNTIME_RING_H_
#define BACKENDS_HEXAGON_RUNTIME_RING_H_

#include <stdint.h>

namespace sluice::hexagon {

// A 1D transfer uses the first four words.
struct alignas(32) Descriptor {
  uint32_t next;
  uint32_t control;
  uint32_t source;
  uint32_t destination;
  uint32_t type;
  uint32_t size;
  uint32_t strides;
  uint32_t reserved;
};

// What the runtime is specialised for.
struct RingConstants {
  int32_t descriptors;  // A power of two, and at least 2.
  int32_t wide;         // Whether 2D descriptors take the form that came with v75.
};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_RUNTIME_RING_H_
