#include "passes/pipeline/versions.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/analysis/dependences.h"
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

// Gives `loop` an `alloc` of its own in place of `original`, which stands outside it.
Op Privatise(const Op& original, Op& loop, Function& function) {
  ValueMap map;
  Op alloc = Clone(original, function, map);
  WalkMutable(loop.regions[0], [&](Op& op) {
    for (View& view : op.views) {
      if (view.buffer == original.results[0]) view.buffer = alloc.results[0];
    }
  });
  return alloc;
}

void EraseLifetimes(Region& region, const std::set<ValueId>& buffers) {
  std::erase_if(region.ops, [&](const Op& op) {
    return (op.kind == OpKind::kAlloc && buffers.contains(op.results[0])) ||
           (op.kind == OpKind::kFree && buffers.contains(op.views[0].buffer));
  });
  for (Op& op : region.ops) {
    for (Region& inner : op.regions) EraseLifetimes(inner, buffers);
  }
}

}  // namespace

void SinkLocalBuffers(Function& function) {
  const Surroundings surroundings(function);
  std::map<ValueId, Op> allocs;
  std::vector<std::pair<Op*, std::set<ValueId>>> loops;
  WalkMutable(function.body, [&](Op& op) {
    if (op.kind == OpKind::kAlloc) allocs[op.results[0]] = op;
    if (!HasPins(op) || Obstacle(op)) return;
    // Those that the loop allocates are not seen yet.
    std::set<ValueId> outside = LocalsFor(op, WrittenSchedule(op), surroundings);
    std::erase_if(outside, [&](ValueId buffer) { return !allocs.contains(buffer); });
    loops.emplace_back(&op, std::move(outside));
  });
  // Inner loops first: they take their uses away from the outer ones, and do not move before their
  // turn.
  std::set<ValueId> unused;
  for (auto entry = loops.rbegin(); entry != loops.rend(); ++entry) {
    auto& [loop, outside] = *entry;
    std::vector<Op> own;
    for (const ValueId buffer : outside) own.push_back(Privatise(allocs[buffer], *loop, function));
    std::vector<Op>& ops = loop->regions[0].ops;
    ops.insert(ops.begin(), own.begin(), own.end());
    unused.merge(outside);
  }
  Walk(function.body, [&](const Op& op) {
    for (const View& view : op.views) {
      if (op.kind != OpKind::kFree) unused.erase(view.buffer);
    }
  });
  EraseLifetimes(function.body, unused);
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
