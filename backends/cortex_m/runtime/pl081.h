// What the PL081 runtime and its lowering share.

#ifndef BACKENDS_CORTEX_M_RUNTIME_PL081_H_
#define BACKENDS_CORTEX_M_RUNTIME_PL081_H_

#include <stdint.h>

namespace sluice::cortex_m {

inline constexpr uint32_t kMaxTransferCount = 0xFFF;
inline constexpr uint32_t kMaxTransferBytes = 4;
inline constexpr uint32_t kMaxChannels = 2;

// The constants that the runtime is specialised for.
struct Controller {
  uint32_t base_address;
  uint32_t channel;
  uint32_t ring_descriptors;      // A power of two.
  uint32_t items_per_descriptor;  // Enough for the longest, should it have to move single bytes.
};

// An item of a linked list, in the order of the channel's registers.
struct Item {
  uint32_t source;
  uint32_t destination;
  uint32_t next;
  uint32_t control;
};

// Counts of descriptors. The ring follows them in the state block, with the items of each.
struct Progress {
  uint32_t submitted;
  uint32_t started;  // Those after these form a list that the channel has not been given yet.
  uint32_t ended;
  uint32_t failed;
};

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_RUNTIME_PL081_H_
