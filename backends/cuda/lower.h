// Turns every op of a block that touches memory or synchronises into a call to the device's
// runtime.
//
//   copy.async q0 %a[%i +: 8] -> %x        call @cuda_copy(1, 512, %a, %i * 64, 0, %x, 0, 0)
//   commit q0                         =>   call @cuda_commit()
//   wait q0, 0                             call @cuda_wait()
//   barrier                                call @cuda_barrier()

#ifndef BACKENDS_CUDA_LOWER_H_
#define BACKENDS_CUDA_LOWER_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::cuda {

absl::Status Lower(Module& module, PassContext& context);

// The backend has no kernels of its own.
absl::Status RefuseModels(Module& module, PassContext& context);

}  // namespace sluice::cuda

#endif  // BACKENDS_CUDA_LOWER_H_
