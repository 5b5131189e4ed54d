// The default algorithm.

#ifndef PASSES_MEMORY_PACK_MINIMIZE_H_
#define PASSES_MEMORY_PACK_MINIMIZE_H_

#include "core/pass/packing.h"

namespace sluice::pack {

// Starts from first fit, then asks the exact search for lower and lower packings, until one meets
// the lower bound or the goal, or the steps run out. Given enough steps, its packing is the lowest.
Solution Minimize(const Problem& problem, const Goal& goal);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_MINIMIZE_H_
