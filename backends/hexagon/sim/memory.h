// The simulated program's memory, and who may touch which byte of it.

#ifndef BACKENDS_HEXAGON_SIM_MEMORY_H_
#define BACKENDS_HEXAGON_SIM_MEMORY_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "backends/hexagon/sim/job.h"

namespace sluice::hexagon::sim {

// One of Region's four permissions.
using Permission = bool Region::*;

class Memory {
 public:
  // Guest address 0 is at `host_base` in this process.
  Memory(std::vector<Region> regions, uintptr_t host_base);

  // The region that holds all these bytes, if it allows the access.
  const Region* Find(uint32_t address, uint64_t size, Permission permission) const {
    const Region* region = pages_[address >> kPageBits];
    const bool allowed = region != nullptr && region->*permission && address >= region->begin &&
                         address - region->begin + size <= region->size;
    return allowed ? region : nullptr;
  }

  // Says why Find refused: "writes 4 bytes at offset 64 of output 0, ...".
  std::string Refusal(uint32_t address, uint64_t size, Permission permission) const;

  bool IsStack(const Region* region) const { return region == regions_.data(); }

  uint8_t* At(uint32_t address) const { return reinterpret_cast<uint8_t*>(host_base_ + address); }

  template <typename T>
  T Load(uint32_t address) const {
    T value;
    std::memcpy(&value, At(address), sizeof(T));
    return value;
  }

  template <typename T>
  void Store(uint32_t address, const T& value) {
    std::memcpy(At(address), &value, sizeof(T));
  }

 private:
  std::vector<Region> regions_;
  std::vector<const Region*> pages_;
  uintptr_t host_base_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_MEMORY_H_
