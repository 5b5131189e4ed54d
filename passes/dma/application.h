// Lowers copies, for any triple, to two C functions that the application defines and the machine
// description names:
//
//   copy.async q0 %a[%i] -> %x        %from = call @address(%a[%i])
//   commit q0                         %to = call @address(%x)
//   wait q0, 0                   =>   call @chip_start(%from, %to, 512, 1, 0, 0)
//                                     %failed = call @chip_wait(0)
//                                     abort_if select(%failed, SLUICE_RUNTIME_DMA_ERROR, 0)

#ifndef PASSES_DMA_APPLICATION_H_
#define PASSES_DMA_APPLICATION_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/backend.h"
#include "core/pass/pass.h"
#include "core/target/target.h"

namespace sluice::dma {

// The backend options that name the functions.
inline constexpr const char* kStartOption = "dma_start_function";
inline constexpr const char* kWaitOption = "dma_wait_function";

// Adds those options to `backend`, and the bitcode that the lowering calls.
void AcceptApplicationFunctions(Backend& backend);

// Whether the description sets either option.
bool NamesApplicationFunctions(const Target& target);

// If it sets neither, this leaves every copy to the core.
absl::Status LowerToApplicationFunctions(Module& module, PassContext& context);

}  // namespace sluice::dma

#endif  // PASSES_DMA_APPLICATION_H_
