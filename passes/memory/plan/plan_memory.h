// Gives every buffer and constant a pool and an offset, and reserves the DMA engine's state.
//
//   %x = alloc i8[256]                 %x = alloc i8[256] vtcm {offset = 0, live = [0, 2]}
//   free %x                      =>    free %x
//   %y = alloc i8[128]                 %y = alloc i8[128] vtcm {offset = 0, live = [2, 3]}

#ifndef PASSES_MEMORY_PLAN_PLAN_MEMORY_H_
#define PASSES_MEMORY_PLAN_PLAN_MEMORY_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::memory {

// The option that names the packing algorithm.
inline constexpr std::string_view kAlgorithmOption = "algorithm";

// A plan that does not fit is an absl::ResourceExhaustedError.
absl::Status PlanMemory(Module& module, PassContext& context);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_PLAN_MEMORY_H_
