// Shares the fast pool between the tensors that stay in it and the tiles that pass through.

#ifndef PASSES_TILE_RESIDENCY_H_
#define PASSES_TILE_RESIDENCY_H_

#include <cstdint>
#include <map>
#include <vector>

#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/tile/buffers.h"
#include "passes/tile/plan.h"

namespace sluice::tile {

// Sets `resident` on the buffers that may reside, and gives a plan for each top-level call, by its
// position.
std::map<int64_t, Plan> ChoosePlans(const Module& module, const PassContext& context,
                                    std::vector<Buffer>& buffers);

}  // namespace sluice::tile

#endif  // PASSES_TILE_RESIDENCY_H_
