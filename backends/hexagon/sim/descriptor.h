// Reads a User DMA descriptor as the engine does. It shares nothing with the
// runtime that writes them.

#ifndef BACKENDS_HEXAGON_SIM_DESCRIPTOR_H_
#define BACKENDS_HEXAGON_SIM_DESCRIPTOR_H_

#include <array>
#include <cstdint>
#include <string>

#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/memory.h"

namespace sluice::hexagon::sim {

enum DescriptorWord : uint8_t { kNext, kControl, kSource, kDestination, kType, kSize, kStrides };

inline constexpr uint32_t kDoneBit = 1U << 31;

struct FetchedDescriptor {
  uint32_t address = 0;
  uint32_t size = 0;
  std::array<uint32_t, 8> words = {};

  uint32_t width = 0;
  uint32_t rows = 1;
  uint32_t source_stride = 0;
  uint32_t destination_stride = 0;
  const Region* destination_region = nullptr;

  uint32_t SourceRow(uint32_t row) const { return words[kSource] + row * source_stride; }
  uint32_t DestinationRow(uint32_t row) const {
    return words[kDestination] + row * destination_stride;
  }
};

// Returns the rule that the descriptor at `address` breaks, or nothing.
std::string FetchDescriptor(const Memory& memory, uint32_t address, bool allow_wide,
                            FetchedDescriptor& descriptor);

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_DESCRIPTOR_H_
