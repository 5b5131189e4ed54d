#include "passes/pipeline/versions.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/analysis/buffers.h"
#include "core/analysis/schedule.h"
#include "core/ir/ops.h"

namespace sluice {
namespace {

void AddVersions(ArrayType& array, bool has_slots, int64_t count) {
  if (has_slots) {
    array.shape[0] = array.shape[0] * count;
  } else {
    array.shape.insert(array.shape.begin(), count);
  }
}

// `homes` gives the index of the loop that each buffer belongs in. An `alloc` comes before its
// loop.
void Sink(Region& region, const std::map<ValueId, ValueId>& homes,
          std::map<ValueId, std::vector<Op>>& moving) {
  std::vector<Op> ops;
  const ValueId index = region.args.empty() ? -1 : region.args[0];
  if (const auto arriving = moving.find(index); arriving != moving.end()) {
    ops = std::move(arriving->second);
  }
  for (Op& op : region.ops) {
    for (Region& inner : op.regions) Sink(inner, homes, moving);
    const auto home = op.kind == OpKind::kAlloc  ? homes.find(op.results[0])
                      : op.kind == OpKind::kFree ? homes.find(op.views[0].buffer)
                                                 : homes.end();
    if (home == homes.end() || home->second == index) {
      ops.push_back(std::move(op));
    } else if (op.kind == OpKind::kAlloc) {
      moving[home->second].push_back(std::move(op));
    }
  }
  region.ops = std::move(ops);
}

}  // namespace

void SinkLocalBuffers(Function& function) {
  const Buffers buffers(function);
  std::map<ValueId, ValueId> homes;
  Walk(function.body, [&](const Op& op) {
    if (!HasPins(op) || Obstacle(op)) return;
    for (const ValueId buffer : buffers.LocalTo(op)) homes[buffer] = op.regions[0].args[0];
  });
  std::map<ValueId, std::vector<Op>> moving;
  Sink(function.body, homes, moving);
}

BufferType WithVersions(BufferType type, int64_t count, int64_t align) {
  AddVersions(type.array, type.slots, count);
  // The author's own slots keep their stride.
  if (!type.slots) type.align = std::max(type.align, align);
  type.slots = true;
  return type;
}

void SelectVersion(View& view, const BufferType& original, int64_t count, const Expr& version) {
  if (view.as) AddVersions(*view.as, original.slots, count);
  if (original.slots) {
    view.subscripts[0].start = version * original.array.shape[0] + view.subscripts[0].start;
  } else {
    view.subscripts.insert(view.subscripts.begin(), {.start = version});
  }
}

}  // namespace sluice
