// Prepares a linked Hexagon program for QEMU.

#ifndef BACKENDS_HEXAGON_SIM_EXECUTABLE_H_
#define BACKENDS_HEXAGON_SIM_EXECUTABLE_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "backends/hexagon/sim/job.h"

namespace sluice::hexagon::sim {

// The names of functions, by their first address.
using Functions = std::map<uint32_t, std::string>;

// Replaces the DMA instructions in the ELF file `image`. Adds them to `job`, with the program's
// segments, layer marks and entry.
absl::StatusOr<Functions> PrepareExecutable(std::string& image, Job& job);

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_EXECUTABLE_H_
