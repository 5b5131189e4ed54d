#include "tools/driver/lockstep.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "core/ir/build.h"
#include "core/ir/ops.h"

namespace sluice {
namespace {

void Rewrite(Region& region, bool in_grid) {
  std::vector<Op> ops;
  for (Op& op : region.ops) {
    if (op.kind == OpKind::kCommit || op.kind == OpKind::kWait) continue;
    if (op.kind == OpKind::kCopyAsync) op = MakeCopy(op.views[0], op.views[1], op.location);
    if (op.kind == OpKind::kParallel && !in_grid) op.attributes.Set(attr::kHasBarriers, int64_t{1});
    for (Region& inner : op.regions) Rewrite(inner, in_grid || op.kind == OpKind::kParallel);
    if (in_grid && !op.views.empty()) {
      ops.push_back({.kind = OpKind::kBarrier, .location = op.location});
    }
    ops.push_back(std::move(op));
  }
  region.ops = std::move(ops);
}

}  // namespace

void RunInLockstep(Function& function) { Rewrite(function.body, /*in_grid=*/false); }

}  // namespace sluice
