#include "backends/hexagon/sim/l2_cache.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace sluice::hexagon::sim {

L2Cache::L2Cache(const CacheModel& model, uint32_t warm_lines)
    : line_bits_(std::countr_zero(model.line_bytes)),
      miss_cycles_(model.miss_cycles),
      warm_lines_(warm_lines),
      ways_(model.bytes / model.line_bytes + 1),
      way_of_(static_cast<uint32_t*>(std::calloc(size_t{1} << (32 - line_bits_), sizeof(uint32_t))),
              &std::free) {
  for (uint32_t way = 0; way < ways_.size(); ++way) {
    ways_[way].older = (way + 1) % ways_.size();
    ways_[ways_[way].older].newer = way;
  }
}

uint64_t L2Cache::Touch(uint32_t address, bool warm, uint64_t now) {
  const uint32_t line = address >> line_bits_;
  uint32_t& way = way_of_[line];
  if (way == kUntouched || way == kGone) {
    const bool free = warm && way == kUntouched && warm_lines_ > 0;
    warm_lines_ -= free ? 1 : 0;
    way = ways_[0].newer;
    if (ways_[way].line != kEmpty) way_of_[ways_[way].line] = kGone;
    ways_[way].line = line;
    ways_[way].arrival = free ? 0 : now + miss_cycles_;
  }
  Disown(way);
  Move(way, 0);
  ways_[way].task = task_;
  if (task_ways_++ == 0) oldest_of_task_ = way;
  if (task_ways_ > most_task_ways_) Evict(oldest_of_task_);
  // A task that was simulated before this one may have asked for the line at a later time.
  return ways_[way].arrival = std::min(ways_[way].arrival, now + miss_cycles_);
}

void L2Cache::StartTask(uint32_t threads) {
  ++task_;
  task_ways_ = 0;
  most_task_ways_ = std::max<uint32_t>((ways_.size() - 1) / threads, 1);
}

void L2Cache::Disown(uint32_t way) {
  if (std::exchange(ways_[way].task, 0) != task_) return;
  --task_ways_;
  if (way == oldest_of_task_) oldest_of_task_ = ways_[way].newer;
}

void L2Cache::Evict(uint32_t way) {
  Disown(way);
  way_of_[std::exchange(ways_[way].line, kEmpty)] = kGone;
  Move(way, ways_[0].newer);
}

void L2Cache::Drop(uint32_t address, uint32_t size) {
  const uint32_t last = (address + size - 1) >> line_bits_;
  for (uint32_t line = address >> line_bits_; line <= last; ++line) {
    const uint32_t way = std::exchange(way_of_[line], kGone);
    if (way != kUntouched && way != kGone) Evict(way);
  }
}

void L2Cache::Move(uint32_t way, uint32_t newer) {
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
