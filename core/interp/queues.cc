#include "core/interp/queues.h"

#include <algorithm>
#include <utility>

#include "core/ir/ops.h"

namespace sluice::interp {

void Queues::Start(const Op& copy, Slice source, Slice destination) {
  if (completion_ == Completion::kEager || destination.Size() == 0) {
    destination.Write(source.Read());
    return;
  }
  destination.Write(noise_.Bytes(destination.Size()));
  Queue& queue = queues_[QueueOf(copy)];
  queue.running.push_back({&copy, queue.commits, std::move(source), std::move(destination)});
}

void Queues::Wait(int64_t number, int64_t in_flight) {
  Queue& queue = queues_[number];
  while (!queue.running.empty() && queue.running.front().group < queue.commits - in_flight) {
    FinishOne(queue);
  }
}

void Queues::Tick() {
  if (completion_ != Completion::kRandom) return;
  for (auto& [number, queue] : queues_) {
    while (!queue.running.empty() && noise_.Next() % 4 == 0) FinishOne(queue);
  }
}

const Op* Queues::Unfinished() const {
  for (const auto& [number, queue] : queues_) {
    if (!queue.running.empty()) return queue.running.front().op;
  }
  return nullptr;
}

void Queues::FinishOne(Queue& queue) {
  std::deque<Copy>& running = queue.running;
  const auto end = std::ranges::upper_bound(running, running.front().group, {}, &Copy::group);
  std::swap(running.front(), running[noise_.Next() % (end - running.begin())]);
  running.front().destination.Write(running.front().source.Read());
  running.pop_front();
}

}  // namespace sluice::interp
