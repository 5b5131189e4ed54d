#include "passes/memory/pack/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "passes/memory/pack/conflicts.h"
#include "passes/memory/pack/sections.h"
#include "passes/memory/pack/skyline.h"

namespace sluice::pack {
namespace {

constexpr int64_t kStepsPerChoice = 40;
constexpr int64_t kFailuresPerRestart = 100;
constexpr double kPriorityNoise = 2;
constexpr double kActivityDecay = 0.7;  // At each restart.
// A section that may waste all its height counts as one with this many more options.
constexpr double kSpareWeight = 10;

// 1 1 2 1 1 2 4 ...: within a log factor of the best fixed restart length.
int64_t Luby(uint64_t index) {
  while (!std::has_single_bit(index + 1)) index -= std::bit_floor(index) - 1;
  return static_cast<int64_t>((index + 1) / 2);
}

}  // namespace

Search::Search(const Sections& sections)
    : sections_(sections),
      conflicts_(sections),
      priorities_(sections.buffer_count()),
      skyline_(sections, conflicts_, priorities_),
      activity_(sections.count()) {}

Search::Verdict Search::Fit(int64_t capacity, int64_t& steps) {
  while (steps > 0) {
    Shuffle();
    ++restarts_;
    const Verdict verdict =
        SearchDepthFirst(capacity, kFailuresPerRestart * Luby(restarts_), steps);
    if (verdict != Verdict::kUnknown) return verdict;
  }
  return Verdict::kUnknown;
}

// Restarts take turns to favour large areas, long lives and large sizes, each with some noise.
void Search::Shuffle() {
  const int style = restarts_ % 3;
  for (int b = 0; b < sections_.buffer_count(); ++b) {
    const Span span = conflicts_.items[b].span;
    const double length = span.end - span.first;
    const auto size = static_cast<double>(sections_.problem()[b].size);
    const double noise = 1 + kPriorityNoise * random_.Below(1 << 20) / (1 << 20);
    priorities_[b] = noise * (style == 0 ? length * size : style == 1 ? length : size);
  }
  for (double& activity : activity_) activity *= kActivityDecay;
}

// One depth-first search, which gives up after this many failures.
Search::Verdict Search::SearchDepthFirst(int64_t capacity, int64_t failures, int64_t& steps) {
  tasks_.clear();
  choices_.clear();
  options_.clear();
  if (!skyline_.Reset(capacity)) return Verdict::kCannotFit;
  int task = PushTasks({0, sections_.count()}, kNone, kNone);
  while (task != kNone) {
    PushChoice(task);
    steps -= kStepsPerChoice + 2 * (tasks_[task].span.end - tasks_[task].span.first);
    while (!TryNextOption(choices_.back())) {
      BumpActivity(skyline_.culprit());
      --failures;
      while (choices_.back().next_option > choices_.back().end_option) {
        const int origin = tasks_[choices_.back().task].origin;
        if (origin == kNone) return Verdict::kCannotFit;
        choices_.resize(origin + 1);
      }
    }
    const Choice& choice = choices_.back();
    const Task done = tasks_[choice.task];
    task = PushTasks(done.span, done.next, static_cast<int>(choices_.size()) - 1);
    steps -= skyline_.TakeSteps();
    if (task != kNone && (failures < 0 || steps < 0)) return Verdict::kUnknown;
  }
  return Verdict::kFits;
}

// Splits a span where no unplaced buffer joins it, and returns the first task.
int Search::PushTasks(Span span, int next, int origin) {
  const size_t first_new = tasks_.size();
  for (int s = span.first; s < span.end; ++s) {
    if (skyline_.section(s).unplaced == 0) continue;
    const int first = s;
    while (skyline_.section(s).links > 0) ++s;
    tasks_.push_back({{first, s + 1}, kNone, origin});
  }
  // The part most likely to fail goes first.
  const auto activity = [&](const Task& task) {
    return *std::max_element(activity_.begin() + task.span.first,
                             activity_.begin() + task.span.end);
  };
  std::stable_sort(tasks_.begin() + static_cast<ptrdiff_t>(first_new), tasks_.end(),
                   [&](const Task& a, const Task& b) { return activity(a) < activity(b); });
  for (size_t i = first_new; i < tasks_.size(); ++i) {
    tasks_[i].next = next;
    next = static_cast<int>(i);
  }
  return next;
}

void Search::PushChoice(int task) {
  const int section = PickSection(tasks_[task].span);
  const size_t first = options_.size();
  for (const int b : conflicts_.members[section]) {
    if (skyline_.CanRestAtFloor(b, section)) options_.push_back(b);
  }
  const auto begin = options_.begin() + static_cast<ptrdiff_t>(first);
  std::sort(begin, options_.end(), [&](int a, int b) {
    return priorities_[a] != priorities_[b] ? priorities_[a] > priorities_[b] : a < b;
  });
  // Of identical buffers, trying one is enough.
  auto kept = begin;
  for (auto option = begin; option != options_.end(); ++option) {
    const auto is_twin = [&](int b) {
      return conflicts_.items[b].kind == conflicts_.items[*option].kind &&
             sections_.problem()[b].size == sections_.problem()[*option].size;
    };
    if (std::none_of(begin, kept, is_twin)) *kept++ = *option;
  }
  options_.erase(kept, options_.end());
  choices_.push_back({task, tasks_.size(), section, first, options_.size(), skyline_.Mark()});
}

// Of the sections at the bottom of a valley, the one with the fewest options and the most recent
// failures.
int Search::PickSection(Span span) {
  const auto floor = [&](int s) {
    return s < span.first || s >= span.end ? Skyline::kInfinity : skyline_.section(s).floor;
  };
  // A buffer with a hole can join valleys, so only the deepest is safe.
  int64_t highest = Skyline::kInfinity - 1;
  for (int s = span.first; conflicts_.has_holes && s < span.end; ++s) {
    highest = std::min(highest, floor(s));
  }
  int best = kNone;
  double best_score = 0;
  for (int first = span.first, end = first; first < span.end; first = end) {
    const int64_t level = floor(first);
    while (end < span.end && floor(end) == level) ++end;
    if (level > highest || floor(first - 1) < level || floor(end) < level) {
      continue;
    }
    for (int s = first; s < end; ++s) {
      const Skyline::Section& section = skyline_.section(s);
      if (section.options == 0) return s;
      const double spare =
          static_cast<double>(section.Spare()) / static_cast<double>(section.ceiling);
      const double score =
          (static_cast<double>(section.options) + (spare > 0 ? 1 : 0) + kSpareWeight * spare) /
          (1 + activity_[s]);
      if (best == kNone || score < best_score) {
        best = s;
        best_score = score;
      }
    }
  }
  return best;
}

bool Search::TryNextOption(Choice& choice) {
  skyline_.Undo(choice.mark);
  tasks_.resize(choice.task_count);
  options_.resize(choice.end_option);
  const size_t option = choice.next_option++;
  return option < choice.end_option ? skyline_.Place(options_[option])
                                    : skyline_.LeaveEmpty(choice.section);
}

void Search::BumpActivity(int section) {
  activity_[section == kNone ? choices_.back().section : section] += 1;
}

}  // namespace sluice::pack
