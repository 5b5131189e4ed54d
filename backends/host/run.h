// Runs a library on this machine, in a child process. Every tensor and pool lies between guard
// pages, inputs are read-only, and all else starts as garbage.

#ifndef BACKENDS_HOST_RUN_H_
#define BACKENDS_HOST_RUN_H_

#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::host {

absl::StatusOr<RunResult> Run(const RunRequest& request);

}  // namespace sluice::host

#endif  // BACKENDS_HOST_RUN_H_
