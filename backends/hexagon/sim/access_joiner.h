// QEMU reports an HVX load as sixteen loads of 8 bytes, and an HVX store byte
// by byte, mixed with the scalar accesses of the same packet. This puts them
// back together for the model.

#ifndef BACKENDS_HEXAGON_SIM_ACCESS_JOINER_H_
#define BACKENDS_HEXAGON_SIM_ACCESS_JOINER_H_

#include <cstdint>

#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/thread.h"

namespace sluice::hexagon::sim {

class AccessJoiner {
 public:
  explicit AccessJoiner(Thread& thread) : thread_(thread) {}

  // `packet` must be a different object for each packet.
  void Add(const Packet& packet, uint32_t address, uint32_t size, bool store) {
    if (&packet == packet_ && store == store_ && size == PieceBytes(store) && Continues(address)) {
      end_ = address + size;
    } else {
      Begin(packet, address, size, store);
    }
  }

  // Call before a packet can run again, and before anything reads the clock.
  void Flush();

 private:
  static constexpr uint32_t kVectorBytes = 128;

  static uint32_t PieceBytes(bool store) { return store ? 1 : 8; }

  // A store under a vector predicate has gaps.
  bool Continues(uint32_t address) const {
    return store_ ? address >= end_ && address - begin_ < kVectorBytes : address == end_;
  }

  void Begin(const Packet& packet, uint32_t address, uint32_t size, bool store);

  Thread& thread_;
  // The run of pieces being gathered, if `packet_` is set.
  const Packet* packet_ = nullptr;
  bool store_ = false;
  uint32_t begin_ = 0;
  uint32_t end_ = 0;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_ACCESS_JOINER_H_
