// Places buffers one by one, each at the lowest offset that is free.

#ifndef PASSES_MEMORY_PACK_FIRST_FIT_H_
#define PASSES_MEMORY_PACK_FIRST_FIT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "passes/memory/pack/sections.h"

namespace sluice::pack {

// Returns the offsets. Pinned buffers go first, whatever `order` says. The work done is taken off
// `steps`, which may go below zero. That work grows with the square of the buffers that are live
// together, so first fit gives up, and returns nothing, once it is on course to take many seconds.
std::optional<std::vector<int64_t>> FirstFit(const Sections& sections,
                                             const std::vector<int>& order, int64_t& steps);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_FIRST_FIT_H_
