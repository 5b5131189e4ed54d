// Runs and times a library on this machine, or runs one for AArch64 under QEMU.

#ifndef BACKENDS_CPU_RUN_RUN_H_
#define BACKENDS_CPU_RUN_RUN_H_

#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::cpu {

absl::StatusOr<RunResult> Run(const RunRequest& request);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_RUN_RUN_H_
