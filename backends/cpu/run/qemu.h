// Runs a library for AArch64 under QEMU, for its results. Tasks run in turn.

#ifndef BACKENDS_CPU_RUN_QEMU_H_
#define BACKENDS_CPU_RUN_QEMU_H_

#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::cpu {

absl::StatusOr<RunResult> RunUnderQemu(const RunRequest& request);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_RUN_QEMU_H_
