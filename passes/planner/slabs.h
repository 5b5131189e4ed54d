// Shares a group among tasks. Each computes a slab of the last calls' rows, and in rings of its
// own, all that those need of the earlier calls. So the rows at a seam are computed twice:
//
//   first     0  1  2  3  4              3  4  5  6  7
//   second       0  1  2  3                    4  5  6  7
//             ---- task 0 ----           ---- task 1 ----

#ifndef PASSES_PLANNER_SLABS_H_
#define PASSES_PLANNER_SLABS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "passes/planner/buffers.h"
#include "passes/planner/group.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

// For up to so many threads. Empty if two tasks would write the same bytes.
std::vector<Slab> SlabsOf(const Group& group, const std::vector<Buffer>& buffers, int64_t threads);

// The ticks in which the slab has bands.
Range TicksOf(const Group& group, const Slab& slab);

// The work of the group's busiest task, beside the copies of all. `members` has the work of each
// member on one thread, and `overhead` is the group's.
CycleCounts SharedWork(const Group& group, std::span<const CycleCounts> members, double overhead);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_SLABS_H_
