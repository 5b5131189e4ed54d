// An exact search for buffers of any outline, which may hook into each other: it takes two that
// overlap, and tries each above the other. It suits only small problems.

#ifndef PASSES_MEMORY_PACK_UNTANGLE_H_
#define PASSES_MEMORY_PACK_UNTANGLE_H_

#include <cstdint>

#include "core/pass/packing.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {

// Lowers the packing in `best` and, if the search ends within the goal's steps, raises its bound.
void Untangle(const Sections& sections, const Goal& goal, Solution& best);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_UNTANGLE_H_
