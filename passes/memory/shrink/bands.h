// Running a call band by band, so that its result can take the bytes that it has consumed.

#ifndef PASSES_MEMORY_SHRINK_BANDS_H_
#define PASSES_MEMORY_SHRINK_BANDS_H_

#include <cstdint>
#include <vector>

#include "core/ir/ir.h"
#include "passes/memory/shrink/steps.h"

namespace sluice::memory {

enum class Sweep : uint8_t { kWhole, kForward, kBackward };

// Sets each step's result, overlays and cuts. It may add scalars that no op defines.
void FindOverlays(Module& module, Program& program);

// The step's op, or a nest of loops that calls it on each band.
Op SweepOf(Module& module, const Step& step, Sweep sweep);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_SHRINK_BANDS_H_
