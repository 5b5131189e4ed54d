// Runs a library on the first GPU, or on the emulator.

#ifndef BACKENDS_CUDA_RUN_H_
#define BACKENDS_CUDA_RUN_H_

#include "absl/status/statusor.h"
#include "core/pass/backend.h"

namespace sluice::cuda {

// Whether there is a driver of CUDA 12 or later, whose first GPU runs code for sm_80.
bool HasGpu();

absl::StatusOr<RunResult> Run(const RunRequest& request);

}  // namespace sluice::cuda

#endif  // BACKENDS_CUDA_RUN_H_
