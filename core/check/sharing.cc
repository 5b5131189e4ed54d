#include "core/check/sharing.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"

namespace sluice::check {
namespace {

using absl::StrCat;

struct LoopBuffers {
  std::set<ValueId> own;
  std::map<ValueId, const Op*> shared;  // Each with its first use.
  std::set<ValueId> written;            // Of the shared ones.
};

LoopBuffers BuffersOf(const Op& loop) {
  LoopBuffers buffers;
  Walk(loop.regions[0], [&](const Op& op) {
    if (op.kind == OpKind::kAlloc) buffers.own.insert(op.results[0]);
    for (const View& view : op.views) {
      if (buffers.own.contains(view.buffer)) continue;
      buffers.shared.try_emplace(view.buffer, &op);
      if (Writes(view.mode)) buffers.written.insert(view.buffer);
    }
  });
  return buffers;
}

absl::Status CheckLoop(const Places& places, const Target& target, const Op& loop) {
  const Module& module = places.module();
  if (TasksOf(loop) > target.threads) {
    return ErrorAt(module, loop.location,
                   StrCat("the loop has ", TasksOf(loop), " tasks, but ", target.name, " has only ",
                          target.threads, target.threads == 1 ? " thread" : " threads"));
  }
  const LoopBuffers buffers = BuffersOf(loop);
  const auto name = [&](ValueId id) { return NameOf(module.function, id); };
  for (const auto& [buffer, use] : buffers.shared) {
    for (const View& frames : loop.views) {
      if (!places.ShareBytes(buffer, frames.buffer)) continue;
      const char* relation = buffer == frames.buffer ? " holds" : " shares bytes with";
      return WithNote(
          ErrorAt(module, use->location,
                  StrCat(name(buffer), relation, " the frames of the parallel loop that uses it")),
          module, places[frames.buffer].location, "the frames are placed here");
    }
    if (places[buffer].is_alone) continue;
    for (const ValueId own : buffers.own) {
      if (!places.ShareBytes(buffer, own)) continue;
      return WithNote(ErrorAt(module, use->location,
                              StrCat(name(buffer), " shares bytes with ", name(own),
                                     ", which is private to each iteration of the loop")),
                      module, places[own].location, StrCat(name(own), " is placed here"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSharing(const Places& places, const Target& target) {
  absl::Status status;
  Walk(places.module().function.body, [&](const Op& op) {
    if (op.kind == OpKind::kParallel && status.ok()) status = CheckLoop(places, target, op);
  });
  return status;
}

absl::flat_hash_set<ValueId> ContestedBuffers(const Places& places, const Op& loop) {
  const LoopBuffers buffers = BuffersOf(loop);
  absl::flat_hash_set<ValueId> contested(buffers.written.begin(), buffers.written.end());
  for (const auto& entry : buffers.shared) {
    const ValueId buffer = entry.first;
    const auto lies_over = [&](ValueId written) { return places.ShareBytes(buffer, written); };
    if (!places[buffer].is_alone && std::ranges::any_of(buffers.written, lies_over)) {
      contested.insert(buffer);
    }
  }
  return contested;
}

}  // namespace sluice::check
