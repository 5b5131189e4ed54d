#include "passes/memory/pack/greedy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "passes/memory/pack/first_fit.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/random.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {
namespace {

using Order = std::vector<int>;

// Highest key first; ties keep the problem's order.
template <typename Key>
Order OrderBy(const Sections& sections, const Key& key) {
  std::vector<decltype(key(0))> keys;
  keys.reserve(sections.buffer_count());
  for (int b = 0; b < sections.buffer_count(); ++b) keys.push_back(key(b));
  Order order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] > keys[b]; });
  return order;
}

int Length(const Sections& sections, int buffer) {
  int length = 0;
  for (const Piece& piece : sections.pieces(buffer)) {
    length += piece.end - piece.first;
  }
  return length;
}

Order BySize(const Sections& sections) {
  return OrderBy(sections,
                 [&](int b) { return std::pair(sections.problem()[b].size, Length(sections, b)); });
}

// How to stack the buffers that are live at a peak, from the bottom up.
enum class Stacking : uint8_t { kLongestLived, kLastToEnd, kFirstToStart };

// First the buffers that are live when the load is at least `share` of its highest, stacked so that
// those that leave early leave from the top; then the others by size.
Order PeakFirst(const Sections& sections, double share, Stacking stacking) {
  int64_t highest = 0;
  for (int s = 0; s < sections.count(); ++s) highest = std::max(highest, sections.load(s));
  std::vector<int> peaks_before = {0};
  for (int s = 0; s < sections.count(); ++s) {
    const bool is_peak =
        static_cast<double>(sections.load(s)) >= share * static_cast<double>(highest);
    peaks_before.push_back(peaks_before.back() + (is_peak ? 1 : 0));
  }
  return OrderBy(sections, [&](int b) {
    const auto pieces = sections.pieces(b);
    const int64_t size = sections.problem()[b].size;
    const int64_t length = Length(sections, b);
    const bool at_peak = std::ranges::any_of(pieces, [&](const Piece& piece) {
      return peaks_before[piece.end] > peaks_before[piece.first];
    });
    if (!at_peak) return std::tuple(false, size, length);
    if (stacking == Stacking::kLongestLived) return std::tuple(true, length, size);
    const int64_t edge = stacking == Stacking::kLastToEnd ? pieces.back().end : -pieces[0].first;
    return std::tuple(true, edge, length);
  });
}

Order ByConflicts(const Sections& sections) {
  // How many pieces have started before, and have ended by, each section.
  std::vector<int> started(sections.count() + 1);
  std::vector<int> ended(sections.count() + 1);
  for (int b = 0; b < sections.buffer_count(); ++b) {
    for (const Piece& piece : sections.pieces(b)) {
      ++started[piece.first + 1];
      ++ended[piece.end];
    }
  }
  std::partial_sum(started.begin(), started.end(), started.begin());
  std::partial_sum(ended.begin(), ended.end(), ended.begin());
  return OrderBy(sections, [&](int b) {
    int64_t conflicts = 0;
    for (const Piece& piece : sections.pieces(b)) {
      conflicts += started[piece.end] - ended[piece.first] - 1;
    }
    return std::pair(conflicts, sections.problem()[b].size);
  });
}

struct Attempt {
  Order order;
  std::vector<int64_t> offsets;
  int64_t height = 0;
};

Attempt Try(const Sections& sections, Order order, int64_t& steps) {
  std::vector<int64_t> offsets = FirstFit(sections, order, steps);
  const int64_t height = Height(sections.problem(), offsets);
  return {std::move(order), std::move(offsets), height};
}

// Moves some of the buffers that reach the top earlier in the order.
Order Promote(const Problem& problem, const Attempt& attempt, Random& random) {
  Order order = attempt.order;
  for (size_t i = 1; i < order.size(); ++i) {
    const Buffer& buffer = problem[order[i]];
    const int64_t top = attempt.offsets[order[i]] + buffer.size + buffer.slack;
    if (top < attempt.height || random.Below(2) == 0) continue;
    const auto from = order.begin() + static_cast<ptrdiff_t>(i);
    std::rotate(order.begin() + random.Below(from - order.begin()), from, from + 1);
  }
  // One blind swap, to leave a plateau.
  const auto size = static_cast<int64_t>(order.size());
  const int first = random.Below(size);
  std::swap(order[first], order[random.Below(size)]);
  return order;
}

Solution Greedy(const Problem& problem, Order (*order)(const Sections&)) {
  const Sections sections(problem);
  int64_t steps = 0;
  return {FirstFit(sections, order(sections), steps)};
}

}  // namespace

Solution GreedyBySize(const Problem& problem, const Goal& /*goal*/) {
  return Greedy(problem, BySize);
}

Solution GreedyByConflicts(const Problem& problem, const Goal& /*goal*/) {
  return Greedy(problem, ByConflicts);
}

Solution HillClimb(const Problem& problem, const Goal& goal) {
  const Sections sections(problem);
  const int64_t good_enough = std::max(goal.good_enough, sections.LowerBound());
  int64_t steps = goal.steps;
  Attempt best = Try(sections, BySize(sections), steps);
  // It gives up once it has spent a quarter of its steps without gain.
  int64_t steps_at_last_gain = steps;
  const auto unfinished = [&] {
    return best.height > good_enough && steps > 0 && steps_at_last_gain - steps < goal.steps / 4;
  };
  const auto consider = [&](Order order) {
    Attempt attempt = Try(sections, std::move(order), steps);
    if (attempt.height < best.height) steps_at_last_gain = steps;
    if (attempt.height <= best.height) best = std::move(attempt);
  };
  for (const double share : {1.0, 0.99, 0.9, 0.0}) {
    for (const Stacking stacking :
         {Stacking::kLongestLived, Stacking::kLastToEnd, Stacking::kFirstToStart}) {
      if (unfinished()) consider(PeakFirst(sections, share, stacking));
    }
  }
  if (unfinished()) consider(ByConflicts(sections));
  Random random;
  while (unfinished()) consider(Promote(problem, best, random));
  return {std::move(best.offsets)};
}

}  // namespace sluice::pack
