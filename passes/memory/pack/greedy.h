// The heuristics: first fit, in one order or in many. Where first fit would take too long, each
// gives best fit's packing instead.

#ifndef PASSES_MEMORY_PACK_GREEDY_H_
#define PASSES_MEMORY_PACK_GREEDY_H_

#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {

// Largest buffer first.
Solution GreedyBySize(const Problem& problem, const Goal& goal);

// First the buffer that is live together with the most others.
Solution GreedyByConflicts(const Problem& problem, const Goal& goal);

// Starts from the best of several orders for first fit and best fit, then keeps moving buffers that
// end up on top earlier in first fit's order, as long as the packing gets no worse.
Solution HillClimb(const Problem& problem, const Goal& goal);
// The same, for a caller that has the sections already.
Solution HillClimbIn(const Sections& sections, const Goal& goal);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_GREEDY_H_
