#include "backends/hexagon/sim/bus.h"

#include <iterator>

namespace sluice::hexagon::sim {

uint64_t Bus::Reserve(uint64_t start, uint64_t cycles) {
  if (!shared_) return start + cycles;
  auto next = taken_.upper_bound(start);
  const bool continues = next != taken_.begin() && std::prev(next)->second >= start;
  uint64_t& end = continues ? std::prev(next)->second : (taken_[start] = start);
  uint64_t done = end + cycles;
  // Each interval that starts before the transfer is done delays it by its own length.
  for (; next != taken_.end() && next->first < done; next = taken_.erase(next)) {
    done += next->second - next->first;
  }
  end = done;
  if (next != taken_.end() && next->first == done) {
    end = next->second;
    taken_.erase(next);
  }
  return done;
}

void Bus::SetShared(bool shared) {
  shared_ = shared;
  taken_.clear();
}

}  // namespace sluice::hexagon::sim
