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

QueueAllocator::QueueAllocator(const Function& function, const Target& target) {
  const int64_t limit = target.dma_engines.empty() ? 0 : target.dma_engines[0].queues;
  const int64_t count = limit > 0 ? limit : kMaxQueues;
  std::vector<bool> used(kMaxQueues);
  Walk(function.body, [&](const Op& op) {
    if (UsesQueue(op)) {
      used[QueueOf(op)] = true;
    }
  });
  // A quarter at most, which leaves some for the next pass.
  for (int64_t queue = 0; queue < count && free_.size() < kMaxQueues / 4; ++queue) {
    if (!used[queue]) free_.push_back(queue);
  }
  if (free_.empty()) free_.push_back(0);
}

}  // namespace sluice
