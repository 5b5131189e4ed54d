// Lowers copies to User DMA descriptors: passes/dma/lower.h, with the Hexagon runtime.

#ifndef BACKENDS_HEXAGON_DMA_LOWER_DMA_H_
#define BACKENDS_HEXAGON_DMA_LOWER_DMA_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/target/target.h"

namespace sluice::hexagon {

absl::Status LowerDma(Module& module, PassContext& context);

// Whether the target's CPU is v75 or later.
bool HasWideDescriptors(const Target& target);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_DMA_LOWER_DMA_H_
