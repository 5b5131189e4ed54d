#include "backends/hexagon/sim/cache.h"

#include <bit>
#include <cstddef>

namespace sluice::hexagon::sim {

Cache::Cache(const CacheModel& model)
    : line_bits_(std::countr_zero(model.line_bytes)),
      ways_(model.bytes / model.line_bytes + 1),
      way_of_(static_cast<uint32_t*>(std::calloc(size_t{1} << (32 - line_bits_), sizeof(uint32_t))),
              &std::free) {
  for (uint32_t way = 0; way < ways_.size(); ++way) {
    ways_[way].older = (way + 1) % ways_.size();
    ways_[ways_[way].older].newer = way;
  }
}

int Cache::Touch(uint32_t address, uint32_t size) {
  int misses = 0;
  const uint32_t last = (address + size - 1) >> line_bits_;
  for (uint32_t line = address >> line_bits_; line <= last; ++line) {
    uint32_t& way = way_of_[line];
    if (way == 0) {
      ++misses;
      way = ways_[0].newer;
      if (ways_[way].line != kEmpty) way_of_[ways_[way].line] = 0;
      ways_[way].line = line;
    }
    Move(way, 0);
  }
  return misses;
}

void Cache::Drop(uint32_t address, uint32_t size) {
  const uint32_t last = (address + size - 1) >> line_bits_;
  for (uint32_t line = address >> line_bits_; line <= last; ++line) {
    const uint32_t way = way_of_[line];
    if (way == 0) continue;
    way_of_[line] = 0;
    ways_[way].line = kEmpty;
    Move(way, ways_[0].newer);
  }
}

void Cache::Move(uint32_t way, uint32_t newer) {
  Way& moved = ways_[way];
  if (way == newer || moved.newer == newer) return;
  ways_[moved.newer].older = moved.older;
  ways_[moved.older].newer = moved.newer;
  moved.newer = newer;
  moved.older = ways_[newer].older;
  ways_[moved.older].newer = way;
  ways_[newer].older = way;
}

}  // namespace sluice::hexagon::sim
