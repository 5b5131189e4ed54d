// What an access to cached memory costs. Scalar loads go through L1, and everything through L2.
// `warm` is as in Region.

#ifndef BACKENDS_HEXAGON_SIM_CACHES_H_
#define BACKENDS_HEXAGON_SIM_CACHES_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/l1_cache.h"
#include "backends/hexagon/sim/l2_cache.h"
#include "backends/sim/clock.h"

namespace sluice::hexagon::sim {

struct SharedCaches {
  explicit SharedCaches(const CoreModel& model);

  // Gives each thread an equal number of L1's sets, all empty.
  void DivideL1(const CoreModel& model, uint32_t threads);
  void DropFromL1(uint32_t address, uint32_t size);

  std::vector<L1Cache> l1_shares;
  L2Cache l2;
};

// As one thread sees them.
class Caches {
 public:
  Caches(const CoreModel& model, SharedCaches& shared, uint32_t share, sluice::sim::Clock& clock);

  void ScalarLoad(uint32_t address, bool warm);
  void ScalarStore(uint32_t address, bool warm) { WaitForL2(address, warm); }
  void Prefetch(uint32_t address, bool warm) { Fetch(address, warm); }
  void VectorAccess(uint32_t address, uint32_t size, bool store, bool warm);

  // The DMA engine has written these bytes.
  void DropData(uint32_t address, uint32_t size);
  void DropDescriptor(uint32_t address, uint32_t size) { shared_.DropFromL1(address, size); }

 private:
  struct VectorStore {
    uint32_t line;
    uint64_t end;
  };

  Fill Fetch(uint32_t address, bool warm);
  void WaitFor(const Fill& fill);
  void WaitForL2(uint32_t address, bool warm);

  CoreModel model_;
  sluice::sim::Clock& clock_;
  SharedCaches& shared_;
  uint32_t share_;
  // Both are oldest first.
  std::deque<Fill> fills_;
  std::deque<VectorStore> stores_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_CACHES_H_
