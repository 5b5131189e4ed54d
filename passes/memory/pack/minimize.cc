#include "passes/memory/pack/minimize.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "passes/memory/pack/conflicts.h"
#include "passes/memory/pack/greedy.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/search.h"
#include "passes/memory/pack/sections.h"
#include "passes/memory/pack/untangle.h"

namespace sluice::pack {
namespace {

// Past this, the exact search's tables take hundreds of megabytes, and it gets nowhere.
constexpr int64_t kMaxTableEntries = 10'000'000;
// What first fit spends on a buffer, in the orders that HillClimb tries first.
constexpr int64_t kWarmUpStepsPerBuffer = 8'000;

// Divides the height of every packing that cannot be lowered.
int64_t HeightUnit(const Problem& problem) {
  int64_t unit = 0;
  for (const Buffer& buffer : problem) {
    const int64_t alignment = buffer.alignment > 1 ? buffer.alignment : 0;
    for (const int64_t bytes : {buffer.size, buffer.slack, alignment, LowestOffset(buffer)}) {
      unit = std::gcd(unit, bytes);
    }
    for (const Gap& gap : buffer.gaps) {
      unit = std::gcd(unit, std::gcd(gap.window_lower, gap.window_upper));
    }
  }
  return std::max<int64_t>(unit, 1);
}

// Closes in on the lowest height from both sides.
class Descent {
 public:
  Descent(const Sections& sections, const Goal& goal, Solution& best)
      : problem_(sections.problem()),
        goal_(goal),
        search_(sections),
        unit_(HeightUnit(problem_)),
        best_(best),
        height_(Height(problem_, best.offsets)),
        floor_(best.lower_bound),
        steps_(search_.exact() ? goal.steps : goal.steps / 2) {}

  bool exact() const { return search_.exact(); }

  void Run() {
    if (height_ > goal_.capacity) Ask(goal_.capacity, steps_);
    // A round first tries the lowest height that is of use, which often fits, and then bisects. The
    // next round has more steps, and may settle a height that this one could not.
    for (int64_t effort = kWarmUpStepsPerBuffer * std::ssize(problem_); !Done();
         effort = std::min(2 * effort, steps_)) {
      int64_t open = std::max(floor_, goal_.good_enough);
      Ask(open, effort);
      for (int unsettled = 0; unsettled < kMaxUnsettled && !Done();) {
        open = std::max(open, floor_ - unit_);
        const int64_t middle = open + std::max(unit_, (height_ - open) / 2 / unit_ * unit_);
        if (middle >= height_) break;
        if (Ask(middle, effort / kMaxUnsettled)) continue;
        open = middle;
        ++unsettled;
      }
    }
  }

 private:
  static constexpr int kMaxUnsettled = 6;

  bool Done() const {
    return steps_ <= 0 || height_ <= std::max(floor_, goal_.good_enough) || floor_ > goal_.capacity;
  }

  // Whether the search settled if the problem fits `capacity`.
  bool Ask(int64_t capacity, int64_t effort) {
    effort = std::min(effort, steps_);
    steps_ -= effort;
    const Search::Verdict verdict = search_.Fit(capacity, effort);
    steps_ += effort;
    if (verdict == Search::Verdict::kFits) {
      best_.offsets = search_.Offsets();
      height_ = Height(problem_, best_.offsets);
    } else if (verdict == Search::Verdict::kCannotFit) {
      floor_ = AlignUp(capacity + 1, unit_);
      if (search_.exact()) best_.lower_bound = floor_;
    }
    return verdict != Search::Verdict::kUnknown;
  }

  const Problem& problem_;
  const Goal& goal_;
  Search search_;
  int64_t unit_;
  Solution& best_;
  int64_t height_;
  int64_t floor_;  // The search finds nothing lower.
  int64_t steps_;
};

}  // namespace

Solution Minimize(const Problem& problem, const Goal& goal) {
  const Sections sections(problem);
  const int64_t lower_bound = sections.LowerBound();
  const bool hopeless = lower_bound > goal.capacity;
  if (!hopeless && Conflicts::Entries(sections) > kMaxTableEntries)
    return HillClimbIn(sections, goal);

  // A round of HillClimb ends after a quarter of its steps without gain.
  Goal warm_up = goal;
  warm_up.steps = std::min(goal.steps, 4 * kWarmUpStepsPerBuffer * std::ssize(problem));
  Solution best = HillClimbIn(sections, warm_up);
  best.lower_bound = lower_bound;
  const auto settled = [&] {
    return Height(problem, best.offsets) <= std::max(best.lower_bound, goal.good_enough);
  };
  if (hopeless || settled()) return best;

  Descent descent(sections, goal, best);
  descent.Run();
  if (!descent.exact() && !settled()) {
    Untangle(sections, {goal.good_enough, goal.capacity, goal.steps / 2}, best);
  }
  return best;
}

}  // namespace sluice::pack
