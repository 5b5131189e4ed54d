// Runs a compiled library under qemu-hexagon, with a model of the DMA engine and of time.
// docs/simulator.md describes both.

#ifndef BACKENDS_HEXAGON_SIM_SIMULATOR_H_
#define BACKENDS_HEXAGON_SIM_SIMULATOR_H_

#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::hexagon {

// A program that breaks a rule of the engine, or touches a byte that is not its own, is an error.
absl::StatusOr<RunResult> Simulate(const RunRequest& request);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SIM_SIMULATOR_H_
