// Lays out the memory of a run: the stacks, the structs, and every tensor and pool.

#ifndef BACKENDS_HEXAGON_SIM_LAYOUT_H_
#define BACKENDS_HEXAGON_SIM_LAYOUT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/hexagon/sim/job.h"
#include "backends/sim/image.h"
#include "core/pass/backend.h"

namespace sluice::hexagon::sim {

struct Layout {
  sluice::sim::Image image;       // The memory from kMemoryBase on, as the run starts.
  std::vector<Region> regions;    // The stack is first.
  std::vector<uint32_t> outputs;  // The address of each after the run.
  uint32_t lender = 0;            // The address of the Lender, with several threads.
};

// Each tensor and pool is no better aligned than it asks, lies between bytes that it is a fault to
// touch, and holds garbage unless it has data. Only `cached_pool` is behind the cache.
absl::StatusOr<Layout> LayOut(const RunRequest& request, const std::string& cached_pool);

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_LAYOUT_H_
