#include "passes/memory/pack/untangle.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {
namespace {

// The search recurses once for each pair, at most.
constexpr size_t kMaxPairs = 2000;

struct Side {
  int buffer;
  const Piece* piece;
};

// Two pieces that are live together.
using LivePair = std::pair<Side, Side>;

// Empty if there are too many.
std::vector<LivePair> FindLivePairs(const Sections& sections) {
  std::vector<Side> sides;
  for (int b = 0; b < sections.buffer_count(); ++b) {
    for (const Piece& piece : sections.pieces(b)) sides.push_back({b, &piece});
  }
  std::ranges::stable_sort(sides, {}, [](const Side& side) { return side.piece->first; });
  std::vector<LivePair> pairs;
  for (auto a = sides.begin(); a != sides.end(); ++a) {
    for (auto b = a + 1; b != sides.end() && b->piece->first < a->piece->end; ++b) {
      if (pairs.size() == kMaxPairs) return {};
      pairs.emplace_back(*a, *b);
    }
  }
  return pairs;
}

class Untangler {
 public:
  Untangler(const Sections& sections, const Goal& goal, Solution& best)
      : problem_(sections.problem()),
        pairs_(FindLivePairs(sections)),
        above_(problem_.size()),
        best_(best),
        good_enough_(std::max(goal.good_enough, best.lower_bound)),
        limit_(std::min(goal.capacity, Height(problem_, best.offsets) - 1)),
        steps_(goal.steps) {
    for (const Buffer& buffer : problem_) offsets_.push_back(LowestOffset(buffer));
  }

  void Run() {
    if (pairs_.empty()) return;
    Branch();
    if (!Stopped()) best_.lower_bound = std::max(best_.lower_bound, limit_ + 1);
  }

 private:
  // A decision: `buffer` starts at least this far above another.
  struct Above {
    int buffer;
    int64_t distance;
  };

  bool Stopped() const { return steps_ < 0 || limit_ < good_enough_; }

  int64_t Overlap(const LivePair& pair) const {
    const auto& [a, b] = pair;
    return std::min(offsets_[a.buffer] + a.piece->top, offsets_[b.buffer] + b.piece->top) -
           std::max(offsets_[a.buffer] + a.piece->bottom, offsets_[b.buffer] + b.piece->bottom);
  }

  // How far `high` must rise to clear `low`.
  int64_t Rise(const Side& low, const Side& high) const {
    return offsets_[low.buffer] + low.piece->top - offsets_[high.buffer] - high.piece->bottom;
  }

  void Branch() {
    steps_ -= 2 * std::ssize(pairs_) + std::ssize(problem_);
    const int64_t height = Height(problem_, offsets_);
    if (height > limit_) return;
    const LivePair& worst =
        *std::ranges::max_element(pairs_, {}, [&](const LivePair& m) { return Overlap(m); });
    if (Overlap(worst) <= 0) {
      best_.offsets = offsets_;
      limit_ = height - 1;
      return;
    }
    auto [low, high] = worst;
    if (Rise(high, low) < Rise(low, high)) std::swap(low, high);
    for (int turn = 0; turn < 2 && !Stopped(); ++turn, std::swap(low, high)) {
      const std::vector<int64_t> before = offsets_;
      above_[low.buffer].push_back({high.buffer, low.piece->top - high.piece->bottom});
      if (PushUpFrom(low.buffer)) Branch();
      above_[low.buffer].pop_back();
      offsets_ = before;
    }
  }

  // Raises buffers until every decision holds. False if one passes the limit or leaves its pin.
  bool PushUpFrom(int first) {
    for (std::vector<int> raised = {first}; !raised.empty();) {
      const int low = raised.back();
      raised.pop_back();
      steps_ -= 4 * std::ssize(above_[low]);
      for (const auto& [high, distance] : above_[low]) {
        if (offsets_[high] >= offsets_[low] + distance) continue;
        const Buffer& buffer = problem_[high];
        offsets_[high] = AlignUp(offsets_[low] + distance, buffer.alignment);
        if (buffer.pin || offsets_[high] + buffer.size > limit_ || steps_ < 0) return false;
        raised.push_back(high);
      }
    }
    return true;
  }

  const Problem& problem_;
  const std::vector<LivePair> pairs_;
  std::vector<std::vector<Above>> above_;
  std::vector<int64_t> offsets_;
  Solution& best_;
  int64_t good_enough_;
  int64_t limit_;  // Only a packing that is no higher is of interest.
  int64_t steps_;
};

}  // namespace

void Untangle(const Sections& sections, const Goal& goal, Solution& best) {
  Untangler(sections, goal, best).Run();
}

}  // namespace sluice::pack
