#include "passes/pipeline/marks.h"

#include "core/analysis/walk.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"

namespace sluice {

void MakeAsync(Op& op, int64_t queue) {
  WalkOpMutable(op, [&](Op& copy) {
    if (copy.kind != OpKind::kCopy) return;
    copy.kind = OpKind::kCopyAsync;
    copy.scalars = {queue};
    copy.attributes.Set(attr::kAutoWait, int64_t{1});
  });
}

QueueSupply::QueueSupply(const Function& function) {
  std::vector<bool> used(kMaxQueues);
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kCopyAsync || op.kind == OpKind::kCommit || op.kind == OpKind::kWait) {
      used[QueueOf(op)] = true;
    }
  });
  // A quarter at most, which leaves some for the next pass.
  for (int64_t queue = 0; queue < kMaxQueues && free_.size() < kMaxQueues / 4; ++queue) {
    if (!used[queue]) free_.push_back(queue);
  }
  if (free_.empty()) free_.push_back(0);
}

}  // namespace sluice
