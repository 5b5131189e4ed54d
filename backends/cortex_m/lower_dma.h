// Lowers copies to linked lists for a PL081, unless the machine description names DMA functions of
// the application's:
//
//   copy.async q0 %a[%i] -> %x        call @dma_1d(%state, 0, %a[%i], 0, %x, 0, 512)
//   commit q0                    =>   call @dma_start(%state)
//   call @work(%y)                    call @work(%y)
//   wait q0, 0                        %status = call @dma_wait(%state, 1, 1)
//                                     abort_if %status

#ifndef BACKENDS_CORTEX_M_LOWER_DMA_H_
#define BACKENDS_CORTEX_M_LOWER_DMA_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::cortex_m {

absl::Status LowerDma(Module& module, PassContext& context);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_LOWER_DMA_H_
