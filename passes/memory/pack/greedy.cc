#include "passes/memory/pack/greedy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "passes/memory/pack/best_fit.h"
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
  std::vector<std::pair<decltype(key(0)), int>> keyed;
  keyed.reserve(sections.buffer_count());
  for (int b = 0; b < sections.buffer_count(); ++b) keyed.emplace_back(key(b), b);
  std::ranges::stable_sort(keyed, [](const auto& a, const auto& b) { return a.first > b.first; });
  Order order;
  order.reserve(keyed.size());
  for (const auto& entry : keyed) order.push_back(entry.second);
  return order;
}

int Length(const Sections& sections, int buffer) {
  int length = 0;
  for (const Piece& piece : sections.pieces(buffer)) {
    length += piece.end - piece.first;
  }
  return length;
}

// Largest first, and among equals, highest key first.
template <typename Key>
Order BySizeThen(const Sections& sections, const Key& key) {
  return OrderBy(sections, [&](int b) { return std::pair(sections.problem()[b].size, key(b)); });
}

Order BySize(const Sections& sections) {
  return BySizeThen(sections, [&](int b) { return Length(sections, b); });
}

// Networks repeat a few sizes many times, so how ties are broken can matter more than the rest.
enum class Tie : uint8_t { kFirstToStart, kLastToEnd, kLongestInTime, kAsListed };

Order BySize(const Sections& sections, Tie tie) {
  return BySizeThen(sections, [&](int b) {
    const auto lower = static_cast<double>(sections.problem()[b].lower);
    const auto upper = static_cast<double>(sections.problem()[b].upper);
    if (tie == Tie::kFirstToStart) return -lower;
    if (tie == Tie::kLastToEnd) return upper;
    return tie == Tie::kLongestInTime ? upper - lower : 0;
  });
}

Order ByArea(const Sections& sections) {
  return OrderBy(sections, [&](int b) {
    return static_cast<double>(sections.problem()[b].size) * Length(sections, b);
  });
}

Order ByLength(const Sections& sections) {
  return OrderBy(sections,
                 [&](int b) { return std::pair(Length(sections, b), sections.problem()[b].size); });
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
  Order order;  // For first fit.
  std::vector<int64_t> offsets;
  int64_t height = 0;
};

std::optional<Attempt> TryFirstFit(const Sections& sections, Order order, int64_t& steps) {
  std::optional<std::vector<int64_t>> offsets = FirstFit(sections, order, steps);
  if (!offsets) return std::nullopt;
  const int64_t height = Height(sections.problem(), *offsets);
  return Attempt{std::move(order), *std::move(offsets), height};
}

// Its order is from the bottom up, which lets first fit go on from this packing.
Attempt TryBestFit(const Sections& sections, const Order& order, int64_t& steps) {
  std::vector<int64_t> offsets = BestFit(sections, order, steps);
  const int64_t height = Height(sections.problem(), offsets);
  return {OrderBy(sections, [&](int b) { return -offsets[b]; }), std::move(offsets), height};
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
  std::optional<std::vector<int64_t>> offsets = FirstFit(sections, order(sections), steps);
  return {offsets ? *std::move(offsets) : BestFit(sections, ByArea(sections), steps)};
}

}  // namespace

Solution GreedyBySize(const Problem& problem, const Goal& /*goal*/) {
  return Greedy(problem, BySize);
}

Solution GreedyByConflicts(const Problem& problem, const Goal& /*goal*/) {
  return Greedy(problem, ByConflicts);
}

Solution HillClimb(const Problem& problem, const Goal& goal) {
  return HillClimbIn(Sections(problem), goal);
}

Solution HillClimbIn(const Sections& sections, const Goal& goal) {
  const int64_t good_enough = std::max(goal.good_enough, sections.LowerBound());
  int64_t steps = goal.steps;
  std::optional<Attempt> by_size = TryFirstFit(sections, BySize(sections), steps);
  const bool first_fit_copes = by_size.has_value();
  Attempt best = by_size ? *std::move(by_size) : TryBestFit(sections, ByArea(sections), steps);
  if (steps <= 0) return {std::move(best.offsets)};

  // A round of first fits ends once it has spent a quarter of the steps without gain.
  int64_t steps_at_last_gain = steps;
  const auto unfinished = [&] {
    return first_fit_copes && best.height > good_enough && steps > 0 &&
           steps_at_last_gain - steps < goal.steps / 4;
  };
  const auto keep_if_no_higher = [&](std::optional<Attempt> attempt) {
    if (!attempt || attempt->height > best.height) return;
    if (attempt->height < best.height) steps_at_last_gain = steps;
    best = *std::move(attempt);
  };
  const auto consider = [&](Order order) {
    keep_if_no_higher(TryFirstFit(sections, std::move(order), steps));
  };
  for (const double share : {1.0, 0.99, 0.9, 0.0}) {
    for (const Stacking stacking :
         {Stacking::kLongestLived, Stacking::kLastToEnd, Stacking::kFirstToStart}) {
      if (unfinished()) consider(PeakFirst(sections, share, stacking));
    }
  }
  if (unfinished()) consider(ByConflicts(sections));

  // Best fit runs even if that round took every step: the dearer first fit is, the more it gains.
  const auto consider_best_fit = [&](Order (*order)(const Sections&)) {
    if (best.height > good_enough) keep_if_no_higher(TryBestFit(sections, order(sections), steps));
  };
  if (first_fit_copes) consider_best_fit(ByArea);
  consider_best_fit(ByLength);

  steps_at_last_gain = steps;
  for (const Tie tie : {Tie::kFirstToStart, Tie::kLastToEnd, Tie::kLongestInTime, Tie::kAsListed}) {
    if (unfinished()) consider(BySize(sections, tie));
  }
  Random random;
  while (unfinished()) consider(Promote(sections.problem(), best, random));
  return {std::move(best.offsets)};
}

}  // namespace sluice::pack
