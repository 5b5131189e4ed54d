#ifndef PASSES_TILE_LOOPS_H_
#define PASSES_TILE_LOOPS_H_

#include <vector>

#include "core/ir/ir.h"
#include "passes/tile/plan.h"

namespace sluice::tile {

// The loops, tiles and copies that run `call` as `plan` says.
std::vector<Op> BuildLoops(Module& module, const Op& call, const Plan& plan);

}  // namespace sluice::tile

#endif  // PASSES_TILE_LOOPS_H_
