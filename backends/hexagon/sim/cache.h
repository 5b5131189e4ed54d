// A fully associative cache that evicts the least recently used line.

#ifndef BACKENDS_HEXAGON_SIM_CACHE_H_
#define BACKENDS_HEXAGON_SIM_CACHE_H_

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "backends/hexagon/sim/job.h"

namespace sluice::hexagon::sim {

class Cache {
 public:
  explicit Cache(const CacheModel& model);

  // Brings these bytes in, and returns how many lines were missing.
  int Touch(uint32_t address, uint32_t size);

  void Drop(uint32_t address, uint32_t size);

 private:
  static constexpr uint32_t kEmpty = ~0U;

  // The ways form a circle through way 0, which holds nothing: its `older` is the newest way.
  struct Way {
    uint32_t line = kEmpty;
    uint32_t older = 0;
    uint32_t newer = 0;
  };

  // Makes `way` the next older than `newer`.
  void Move(uint32_t way, uint32_t newer);

  int line_bits_;
  std::vector<Way> ways_;
  // The way of every line there is, or 0. Only the pages that are used cost anything.
  std::unique_ptr<uint32_t[], decltype(&std::free)> way_of_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_CACHE_H_
