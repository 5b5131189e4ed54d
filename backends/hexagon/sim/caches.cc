#include "backends/hexagon/sim/caches.h"

#include <algorithm>

namespace sluice::hexagon::sim {

SharedCaches::SharedCaches(const CoreModel& model)
    : l1_shares{L1Cache(model.l1, model.l1_ways)}, l2(model.l2, model.warm_lines) {}

void SharedCaches::DivideL1(const CoreModel& model, uint32_t threads) {
  CacheModel share = model.l1;
  share.bytes = std::max(share.bytes / threads, share.line_bytes * model.l1_ways);
  l1_shares.assign(threads, L1Cache(share, model.l1_ways));
}

void SharedCaches::DropFromL1(uint32_t address, uint32_t size) {
  for (L1Cache& share : l1_shares) share.Drop(address, size);
}

Caches::Caches(const CoreModel& model, SharedCaches& shared, uint32_t share,
               sluice::sim::Clock& clock)
    : model_(model), clock_(clock), shared_(shared), share_(share), fills_(model.l1_fills) {}

void Caches::ScalarLoad(uint32_t address, bool warm) {
  WaitFor(Fetch(address, warm));
  WaitForL2(address, warm);
}

void Caches::VectorAccess(uint32_t address, uint32_t size, bool store, bool warm) {
  while (!stores_.empty() && stores_.front().end <= clock_.now()) stores_.pop_front();
  const uint32_t line_bytes = model_.l2.line_bytes;
  for (uint32_t line = address & -line_bytes; line < address + size; line += line_bytes) {
    WaitForL2(line, warm);
    if (store) {
      shared_.DropFromL1(line, line_bytes);
      stores_.push_back({line, clock_.now() + model_.reload_cycles});
      continue;
    }
    for (const VectorStore& earlier : stores_) {
      if (earlier.line == line) clock_.WaitUntil(&RunCounters::reload_cycles, earlier.end);
    }
  }
}

void Caches::DropData(uint32_t address, uint32_t size) {
  shared_.DropFromL1(address, size);
  shared_.l2.Drop(address, size);
}

Fill Caches::Fetch(uint32_t address, bool warm) {
  L1Cache& l1 = shared_.l1_shares[share_];
  if (const Fill* known = l1.Touch(address)) return *known;
  WaitFor(fills_.front());
  fills_.pop_front();
  const uint64_t in_l2 = std::max(shared_.l2.Touch(address, warm, clock_.now()), clock_.now());
  l1.Add(address, fills_.emplace_back(Fill{in_l2, in_l2 + model_.l1.miss_cycles}));
  return fills_.back();
}

void Caches::WaitFor(const Fill& fill) {
  clock_.WaitUntil(&RunCounters::cache_miss_cycles, fill.in_l2);
  clock_.WaitUntil(&RunCounters::l1_miss_cycles, fill.in_l1);
}

void Caches::WaitForL2(uint32_t address, bool warm) {
  clock_.WaitUntil(&RunCounters::cache_miss_cycles, shared_.l2.Touch(address, warm, clock_.now()));
}

}  // namespace sluice::hexagon::sim
