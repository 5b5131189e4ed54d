#include "backends/hexagon/sim/access_joiner.h"

namespace sluice::hexagon::sim {

void AccessJoiner::Begin(const Packet& packet, uint32_t address, uint32_t size, bool store) {
  const bool piece = size == PieceBytes(store) && (store ? packet.stores : packet.loads);
  // A packet has one vector store, which comes last: what came first was scalar.
  if (piece && store && store_ && &packet == packet_) {
    thread_.ScalarAccess(begin_, 1, /*store=*/true);
    packet_ = nullptr;
  }
  Flush();
  if (packet.gathers) return thread_.VectorAccess(address, size, store);
  if (!piece) return thread_.ScalarAccess(address, size, store);
  packet_ = &packet;
  store_ = store;
  begin_ = address;
  end_ = address + size;
}

void AccessJoiner::Flush() {
  if (packet_ == nullptr) return;
  packet_ = nullptr;
  // Vector loads are whole, so any rest is a scalar load.
  const uint32_t vectors_end = store_ ? end_ : end_ - (end_ - begin_) % kVectorBytes;
  if (vectors_end > begin_) thread_.VectorAccess(begin_, vectors_end - begin_, store_);
  for (uint32_t address = vectors_end; address < end_; address += PieceBytes(store_)) {
    thread_.ScalarAccess(address, PieceBytes(store_), store_);
  }
}

}  // namespace sluice::hexagon::sim
