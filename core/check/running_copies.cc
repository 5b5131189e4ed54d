#include "core/check/running_copies.h"

#include <algorithm>

#include "core/ir/ops.h"

namespace sluice::check {
namespace {

constexpr int kSource = 0;
constexpr int kDestination = 1;
constexpr int64_t kStartSteps = 30;

}  // namespace

void RunningCopies::Start(const Op& op, std::span<const ByteSet> bytes,
                          std::span<const Binding> when) {
  if (bytes[kSource].empty()) return;
  Queue& queue = queues_[QueueOf(op)];
  // A long queue costs more steps, so that the budget also bounds memory.
  effort_.Spend(kStartSteps + queue.running.size() / 64);
  Copy& copy =
      queue.running.emplace_back(Copy{&op, queue.commits, queue.waits, {when.begin(), when.end()}});
  for (const int side : {kSource, kDestination}) {
    Index& index = IndexOf(op.views[side], side);
    copy.bytes[side] = bytes[side];
    copy.entries[side] = index.by_begin.emplace(bytes[side].begin(), &copy);
    index.longest = std::max(index.longest, bytes[side].end() - bytes[side].begin());
    ++uses_[op.views[side].buffer];
  }
}

void RunningCopies::Commit(const Op& commit) { ++queues_[QueueOf(commit)].commits; }

void RunningCopies::Wait(const Op& wait, std::vector<Touch>* retired) {
  Queue& queue = queues_[QueueOf(wait)];
  for (; !queue.running.empty(); queue.running.pop_front()) {
    const Copy& copy = queue.running.front();
    if (copy.group >= queue.commits - WaitCount(wait)) break;
    for (const int side : {kSource, kDestination}) {
      Index& index = IndexOf(copy.op->views[side], side);
      index.by_begin.erase(copy.entries[side]);
      if (index.by_begin.empty()) index.longest = 0;
      --uses_[copy.op->views[side].buffer];
      if (retired != nullptr) retired->push_back({Describe(copy, side).start, copy.bytes[side]});
    }
  }
  ++queue.waits;
  queue.last_wait = &wait;
  queue.commits_at_last_wait = queue.commits;
}

std::optional<RunningCopy> RunningCopies::Against(const View& view, const ByteSet& bytes) {
  for (const int side : {kDestination, kSource}) {
    if (side == kSource && !Writes(view.mode)) break;
    const Index& index = IndexOf(view, side);
    for (auto entry = index.by_begin.upper_bound(bytes.begin() - index.longest);
         entry != index.by_begin.end() && entry->first < bytes.end() && effort_.Spend(1); ++entry) {
      if (entry->second->bytes[side].Overlaps(bytes, effort_)) {
        return Describe(*entry->second, side);
      }
    }
  }
  return std::nullopt;
}

std::optional<RunningCopy> RunningCopies::Using(ValueId buffer) {
  if (uses_[buffer] == 0) return std::nullopt;
  for (const auto& [number, queue] : queues_) {
    for (const Copy& copy : queue.running) {
      for (const int side : {kDestination, kSource}) {
        if (copy.op->views[side].buffer == buffer) return Describe(copy, side);
      }
    }
  }
  return std::nullopt;
}

std::optional<RunningCopy> RunningCopies::Any() {
  effort_.Spend(queues_.size());
  for (const auto& [number, queue] : queues_) {
    if (!queue.running.empty()) return Describe(queue.running.front(), kDestination);
  }
  return std::nullopt;
}

bool RunningCopies::WouldAllEnd(std::span<const Op> waits) {
  effort_.Spend(queues_.size() * waits.size());
  return std::ranges::all_of(queues_, [&](const auto& entry) {
    const Queue& queue = entry.second;
    return queue.running.empty() || std::ranges::any_of(waits, [&](const Op& wait) {
             return QueueOf(wait) == entry.first &&
                    queue.running.back().group < queue.commits - WaitCount(wait);
           });
  });
}

RunningCopy RunningCopies::Describe(const Copy& copy, int side) {
  const Queue& queue = queues_[QueueOf(*copy.op)];
  return {{copy.op, &copy.op->views[side], {copy.when.begin(), copy.when.end()}},
          {queue.waits > copy.earlier_waits ? queue.last_wait : nullptr,
           queue.commits_at_last_wait - copy.group - 1}};
}

}  // namespace sluice::check
