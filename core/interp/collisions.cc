#include "core/interp/collisions.h"

#include "core/ir/ops.h"

namespace sluice::interp {

Collisions::Collisions(const Op& loop) {
  Walk(loop.regions[0],
       [&](const Op& op) { private_.insert(op.results.begin(), op.results.end()); });
}

std::optional<int64_t> Collisions::Add(int64_t iteration, const View& view, const Slice& slice) {
  const Touch touch = {iteration, Writes(view.mode), private_.contains(view.buffer)};
  std::optional<int64_t> found;
  slice.ForEachRun([&](const char* start, int64_t count) {
    for (const char* at = start; at < start + count; ++at) {
      std::vector<Touch>& all = touches_[at];
      int alike = 0;
      for (const Touch& other : all) {
        if (other.writes == touch.writes && other.is_private == touch.is_private) {
          alike += other.iteration == iteration ? 2 : 1;
        }
        if (other.iteration != iteration && (other.writes || touch.writes) &&
            !(other.is_private && touch.is_private)) {
          found = other.iteration;
        }
      }
      // Two are enough to keep: at least one differs from any later iteration.
      if (alike < 2) all.push_back(touch);
    }
  });
  return found;
}

}  // namespace sluice::interp
