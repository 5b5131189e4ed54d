// Shares the fast pool between the tensors that stay in it, the rings of groups, and the tiles that
// pass through.

#ifndef PASSES_TILE_RESIDENCY_H_
#define PASSES_TILE_RESIDENCY_H_

#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/tile/graph.h"
#include "passes/tile/segment.h"
#include "passes/tile/group.h"

namespace sluice::tile {

// Sets `resident` on the buffers that may reside, and explains each group in a remark.
std::vector<Segment> ChooseSegments(const Module& module, Graph& graph, const GroupFinder& finder,
                                    PassContext& context);

}  // namespace sluice::tile

#endif  // PASSES_TILE_RESIDENCY_H_
