// The bytes a cycle that all the DMA engines share.
//
// Tasks are simulated one after another, so a transfer takes the cycles that those of earlier tasks
// left free. With [10, 20) taken, 8 cycles from 5 on are [5, 10) and [20, 23).

#ifndef BACKENDS_HEXAGON_SIM_BUS_H_
#define BACKENDS_HEXAGON_SIM_BUS_H_

#include <cstdint>
#include <map>

namespace sluice::hexagon::sim {

class Bus {
 public:
  // Takes the first `cycles` free cycles from `start` on, and returns when the last one ends.
  uint64_t Reserve(uint64_t start, uint64_t cycles);

  // Outside a parallel region there is one engine, whose transfers follow each other.
  void SetShared(bool shared);

 private:
  bool shared_ = false;
  std::map<uint64_t, uint64_t> taken_;  // Each interval's end, by its start. They do not touch.
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_BUS_H_
