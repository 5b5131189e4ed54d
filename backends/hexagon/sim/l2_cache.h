// A fully associative cache that evicts the least recently used line.

#ifndef BACKENDS_HEXAGON_SIM_L2_CACHE_H_
#define BACKENDS_HEXAGON_SIM_L2_CACHE_H_

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "backends/hexagon/sim/job.h"

namespace sluice::hexagon::sim {

class L2Cache {
 public:
  L2Cache(const CacheModel& model, uint32_t warm_lines);

  // Brings in the line of `address`, and returns when it is there. The first `warm_lines` lines
  // that are `warm`, and that nothing has touched yet, take no time.
  uint64_t Touch(uint32_t address, bool warm, uint64_t now);

  // Tasks are simulated in turn, and each would find the cache to itself. So what one touches from
  // here on may fill only this part of it, beyond which its own oldest line goes.
  void StartTask(uint32_t threads);
  void EndTasks() { StartTask(1); }

  void Drop(uint32_t address, uint32_t size);

 private:
  static constexpr uint32_t kEmpty = ~0U;
  // In `way_of_`.
  static constexpr uint32_t kUntouched = 0;
  static constexpr uint32_t kGone = ~0U;

  // The ways form a circle through way 0, which holds nothing: its `older` is the newest way.
  struct Way {
    uint32_t line = kEmpty;
    uint32_t older = 0;
    uint32_t newer = 0;
    uint32_t task = 0;  // That touched it last.
    uint64_t arrival = 0;
  };

  // Takes `way` out of the running task's, if it is one of those.
  void Disown(uint32_t way);
  void Evict(uint32_t way);
  // Makes `way` the next older than `newer`.
  void Move(uint32_t way, uint32_t newer);

  int line_bits_;
  uint32_t miss_cycles_;
  uint32_t warm_lines_;
  std::vector<Way> ways_;
  // The running task's ways are the newest.
  uint32_t task_ = 1;
  uint32_t task_ways_ = 0;
  uint32_t most_task_ways_ = ~0U;
  uint32_t oldest_of_task_ = 0;
  // For every line there is. Only the pages that are used cost anything.
  std::unique_ptr<uint32_t[], decltype(&std::free)> way_of_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_L2_CACHE_H_
