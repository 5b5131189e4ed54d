// Runs a library on the board of QEMU's that the backend option "qemu_board" names, and models its
// cycles if QEMU can load the plugin. The board's DMA controller finishes each list at once, so a
// run checks descriptors but not waits.

#ifndef BACKENDS_CORTEX_M_QEMU_RUN_H_
#define BACKENDS_CORTEX_M_QEMU_RUN_H_

#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::cortex_m {

absl::StatusOr<RunResult> Run(const RunRequest& request);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_QEMU_RUN_H_
