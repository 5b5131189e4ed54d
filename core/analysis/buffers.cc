#include "core/analysis/buffers.h"

#include <map>
#include <string>

#include "core/analysis/walk.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

// How one iteration of a loop has used a buffer so far.
struct Usage {
  int64_t uses = 0;
  bool reads_old_contents = false;
  bool all_written = false;
  const View* last_written = nullptr;

  void Read(const View& view) {
    const bool just_written = last_written != nullptr && last_written->as == view.as &&
                              last_written->subscripts == view.subscripts;
    reads_old_contents |= !all_written && !just_written;
  }
};

}  // namespace

Buffers::Buffers(const Function& function) : function_(function) {
  std::map<std::string, ValueId> blocks;
  const auto place = [&](ValueId buffer, const Attributes& attributes) {
    if (!IsPlaced(attributes)) return;
    const std::string block = attributes.Has(attr::kOffset)
                                  ? "pool " + function.TypeOf(buffer).pool
                                  : "tie " + attributes.String(attr::kTie);
    storage_[buffer] = blocks.emplace(block, buffer).first->second;
  };
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) continue;
    parameters_.insert(param.value);
    place(param.value, param.attributes);
  }
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kAlloc) {
      place(op.results[0], op.attributes);
      const bool can_grow = function.TypeOf(op.results[0]).array.shape.size() < kMaxRank;
      if (can_grow && !IsPlaced(op.attributes)) uses_[op.results[0]] = 0;
    }
    if (op.kind == OpKind::kFree) return;
    for (const View& view : op.views) {
      const auto found = uses_.find(view.buffer);
      if (found == uses_.end()) continue;
      ++found->second;
      if (view.subscripts.size() == kMaxRank) uses_.erase(found);
    }
  });
}

ValueId Buffers::StorageOf(ValueId buffer) const {
  const auto found = storage_.find(buffer);
  return found == storage_.end() ? buffer : found->second;
}

std::set<ValueId> Buffers::LocalTo(const Op& loop) const {
  std::set<ValueId> locals;
  std::map<ValueId, Usage> usages;
  for (const Op& op : loop.regions[0].ops) {
    if (op.kind == OpKind::kAlloc && uses_.contains(op.results[0])) locals.insert(op.results[0]);
    WalkOp(op, [&](const Op& inner) {
      if (inner.kind == OpKind::kFree) return;
      for (const View& view : inner.views) {
        ++usages[view.buffer].uses;
        if (Reads(view.mode)) usages[view.buffer].Read(view);
      }
    });
    for (const View& view : op.views) {
      if (view.mode != Mode::kOut) continue;
      usages[view.buffer].last_written = &view;
      usages[view.buffer].all_written |= !view.as && SelectsAll(function_, view);
    }
  }
  for (const auto& [buffer, usage] : usages) {
    const auto found = uses_.find(buffer);
    const bool only_here = found != uses_.end() && found->second == usage.uses;
    if (only_here && usage.last_written != nullptr && !usage.reads_old_contents) {
      locals.insert(buffer);
    }
  }
  return locals;
}

}  // namespace sluice
