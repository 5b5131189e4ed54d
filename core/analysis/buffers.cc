#include "core/analysis/buffers.h"

#include <map>
#include <string>

#include "core/analysis/walk.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

// How a block has used a buffer so far.
struct Usage {
  int64_t uses = 0;
  bool is_read = false;
  bool reads_old_contents = false;
  bool all_written = false;
  const View* last_written = nullptr;

  void Read(const View& view) {
    const bool just_written = last_written != nullptr && last_written->as == view.as &&
                              last_written->subscripts == view.subscripts;
    is_read = true;
    reads_old_contents |= !all_written && !just_written;
  }

  void Overwrite(const Function& function, const View& view) {
    last_written = &view;
    all_written |= !view.as && SelectsAll(function, view);
  }

  bool StartsAfresh() const { return last_written != nullptr && !reads_old_contents; }
};

std::map<ValueId, Usage> UsagesIn(const Function& function, const Op& loop) {
  std::map<ValueId, Usage> usages;
  for (const Op& op : loop.regions[0].ops) {
    WalkOp(op, [&](const Op& inner) {
      if (inner.kind == OpKind::kFree) return;
      for (const View& view : inner.views) {
        ++usages[view.buffer].uses;
        if (Reads(view.mode)) usages[view.buffer].Read(view);
      }
    });
    for (const View& view : op.views) {
      if (view.mode == Mode::kOut) usages[view.buffer].Overwrite(function, view);
    }
  }
  return usages;
}

// Whether an op outside `loop` may read what that leaves in `buffer`. `usage` says what is sure to
// have been written since, where the region starts.
bool ReadsWhatLoopLeft(const Function& function, const Region& region, const Op& loop,
                       ValueId buffer, Usage usage) {
  for (const Op& op : region.ops) {
    bool holds_loop = false;
    WalkOp(op, [&](const Op& inner) { holds_loop |= &inner == &loop; });
    // An enclosing loop's next iteration also comes after `loop`.
    if (holds_loop && IsLoop(op)) usage = {};
    for (const Region& inner : op.regions) {
      if (&op != &loop && ReadsWhatLoopLeft(function, inner, loop, buffer, usage)) return true;
    }
    if (holds_loop) usage = {};
    for (const View& view : op.views) {
      if (view.buffer == buffer && Reads(view.mode)) usage.Read(view);
    }
    if (usage.reads_old_contents) return true;
    for (const View& view : op.views) {
      if (view.buffer == buffer && view.mode == Mode::kOut) usage.Overwrite(function, view);
    }
  }
  return false;
}

// Each question walks the whole function. Later loops leave their shared buffers as they are.
constexpr int64_t kMaxSharingQuestions = 256;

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
    // A buffer that iterations share stays one. Versions of it would hide a race from the checker.
    if (op.kind == OpKind::kParallel) {
      WalkOp(op, [&](const Op& inner) {
        for (const View& view : inner.views) uses_.erase(view.buffer);
      });
    }
    for (const View& view : op.views) {
      const auto found = uses_.find(view.buffer);
      if (found == uses_.end()) continue;
      ++found->second;
      if (view.subscripts.size() == kMaxRank) uses_.erase(found);
    }
  });
  FindSharedLocals();
}

void Buffers::FindSharedLocals() {
  int64_t questions = 0;
  Walk(function_.body, [&](const Op& op) {
    if (op.kind != OpKind::kFor) return;
    for (const auto& [buffer, usage] : UsagesIn(function_, op)) {
      const auto found = uses_.find(buffer);
      if (found == uses_.end() || found->second == usage.uses || !usage.is_read ||
          !usage.StartsAfresh() || ++questions > kMaxSharingQuestions)
        continue;
      if (!ReadsWhatLoopLeft(function_, function_.body, op, buffer, {.all_written = true}))
        shared_[op.regions[0].args[0]].insert(buffer);
    }
  });
}

ValueId Buffers::StorageOf(ValueId buffer) const {
  const auto found = storage_.find(buffer);
  return found == storage_.end() ? buffer : found->second;
}

std::set<ValueId> Buffers::SharedBy(const Op& loop) const {
  const auto found = shared_.find(loop.regions[0].args[0]);
  return found == shared_.end() ? std::set<ValueId>() : found->second;
}

std::set<ValueId> Buffers::LocalTo(const Op& loop) const {
  std::set<ValueId> locals;
  for (const Op& op : loop.regions[0].ops) {
    if (op.kind == OpKind::kAlloc && uses_.contains(op.results[0])) locals.insert(op.results[0]);
  }
  for (const auto& [buffer, usage] : UsagesIn(function_, loop)) {
    const auto found = uses_.find(buffer);
    const bool only_here = found != uses_.end() && found->second == usage.uses;
    if (only_here && usage.StartsAfresh()) locals.insert(buffer);
  }
  return locals;
}

}  // namespace sluice
