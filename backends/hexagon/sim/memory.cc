#include "backends/hexagon/sim/memory.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace sluice::hexagon::sim {
namespace {

uint32_t Distance(const Region& region, uint32_t address) {
  if (address < region.begin) return region.begin - address;
  return address - region.begin - std::min(address - region.begin, region.size);
}

}  // namespace

Memory::Memory(std::vector<Region> regions, uintptr_t host_base)
    : regions_(std::move(regions)), pages_(size_t{1} << (32 - kPageBits)), host_base_(host_base) {
  for (const Region& region : regions_) {
    const uint32_t last = (region.begin + region.size) >> kPageBits;
    for (uint32_t page = region.begin >> kPageBits; page <= last; ++page) pages_[page] = &region;
  }
}

std::string Memory::Refusal(uint32_t address, uint64_t size, Permission permission) const {
  const Region& nearest =
      *std::min_element(regions_.begin(), regions_.end(), [&](const Region& a, const Region& b) {
        return Distance(a, address) < Distance(b, address);
      });
  const bool writes = permission == &Region::core_writes || permission == &Region::dma_writes;
  const int64_t offset = int64_t{address} - nearest.begin;
  const bool inside = offset >= 0 && offset + size <= nearest.size;
  return (writes ? "writes " : "reads ") + std::to_string(size) + (size == 1 ? " byte" : " bytes") +
         " at offset " + std::to_string(offset) + " of " + nearest.name +
         (inside ? std::string(", which it may not ") + (writes ? "write" : "read")
                 : ", whose size is " + std::to_string(nearest.size));
}

}  // namespace sluice::hexagon::sim
