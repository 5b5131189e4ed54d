#include "passes/memory/pack/small_problems.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "passes/memory/pack/random.h"

namespace sluice::pack {
namespace {

constexpr int kTimes = 8;

// At each time, a bit for each byte.
using Grid = std::array<uint64_t, kTimes>;

Grid Outline(const Buffer& buffer) {
  const auto bits = [](int64_t from, int64_t to) {
    return (uint64_t{1} << to) - (uint64_t{1} << from);
  };
  Grid grid = {};
  std::fill(grid.begin() + buffer.lower, grid.begin() + buffer.upper, bits(0, buffer.size));
  for (const Gap& gap : buffer.gaps) {
    std::fill(grid.begin() + gap.lower, grid.begin() + gap.upper,
              bits(gap.window_lower, gap.window_upper));
  }
  return grid;
}

bool Fits(const Problem& problem, size_t next, const Grid& taken, int64_t height) {
  if (next == problem.size()) return true;
  const Buffer& buffer = problem[next];
  const Grid outline = Outline(buffer);
  for (int64_t offset = buffer.lowest; offset + buffer.size + buffer.slack <= height; ++offset) {
    if (offset % buffer.alignment != 0 || offset != buffer.pin.value_or(offset)) continue;
    Grid with = taken;
    bool free = true;
    for (int t = 0; t < kTimes; ++t) {
      free &= (taken[t] & outline[t] << offset) == 0;
      with[t] |= outline[t] << offset;
    }
    if (free && Fits(problem, next + 1, with, height)) return true;
  }
  return false;
}

}  // namespace

Problem SmallProblem(uint64_t seed) {
  Random random(seed * 0x9E3779B97F4A7C15U);
  const auto one_in = [&](int n) { return random.Below(n) == 0; };
  const bool aligned = one_in(2);
  const bool padded = one_in(4);
  const bool gaps = one_in(2);
  const bool windows = one_in(2);
  Problem problem(2 + random.Below(6));
  for (Buffer& buffer : problem) {
    buffer.id = std::to_string(&buffer - problem.data());
    buffer.lower = random.Below(kTimes);
    buffer.upper = buffer.lower + 1 + random.Below(kTimes - buffer.lower);
    buffer.size = one_in(30) ? 0 : 1 + random.Below(4);
    if (aligned) buffer.alignment = 1 + random.Below(4);
    if (padded) buffer.slack = random.Below(3);
    if (padded && one_in(3)) buffer.lowest = random.Below(4);
    for (int64_t t = buffer.lower; gaps && t < buffer.upper; ++t) {
      if (!one_in(3)) continue;
      Gap& gap = buffer.gaps.emplace_back(Gap{t, t + 1});
      if (!windows) continue;
      gap.window_upper = random.Below(buffer.size + 1);
      gap.window_lower = random.Below(gap.window_upper + 1);
    }
  }
  // Each pin lies above the last, so none collide.
  for (int64_t i = 0, free = 3; i < 2 && one_in(3); ++i) {
    Buffer& buffer = problem[i];
    buffer.pin = (free / buffer.alignment + 1) * buffer.alignment;
    free = *buffer.pin + buffer.size;
  }
  return problem;
}

int64_t BruteForceHeight(const Problem& problem) {
  Problem sorted = problem;
  std::ranges::stable_sort(sorted, {}, [](const Buffer& b) { return std::pair(!b.pin, -b.size); });
  int64_t height = 0;
  for (int t = 0; t < kTimes; ++t) {
    int64_t load = 0;
    for (const Buffer& buffer : problem) load += std::popcount(Outline(buffer)[t]);
    height = std::max(height, load);
  }
  while (!Fits(sorted, 0, {}, height)) ++height;
  return height;
}

Problem CutUpRectangle(uint64_t seed, int64_t height, int count) {
  constexpr int kLayers = 8;
  Random random(seed * 0x9E3779B97F4A7C15U);
  Problem problem;
  std::vector<Buffer> stack(kLayers, {.size = height / kLayers});
  int64_t time = 0;
  const auto retire = [&](Buffer& buffer) {
    buffer.id = std::to_string(problem.size());
    buffer.upper = time;
    problem.push_back(buffer);
    buffer.lower = time;
  };
  // At each time, two neighbours end and two others share their bytes anew.
  for (++time; std::ssize(problem) + kLayers < count; ++time) {
    const int low = random.Below(kLayers - 1);
    retire(stack[low]);
    retire(stack[low + 1]);
    const int64_t both = stack[low].size + stack[low + 1].size;
    stack[low].size = 1 + random.Below(both - 1);
    stack[low + 1].size = both - stack[low].size;
  }
  for (Buffer& buffer : stack) retire(buffer);
  return problem;
}

Problem RandomLifetimes(uint64_t seed, int count, int max_size) {
  Random random(seed * 0x9E3779B97F4A7C15U);
  Problem problem(count);
  for (int b = 0; b < count; ++b) {
    problem[b].id = std::to_string(b);
    problem[b].lower = random.Below(int64_t{2} * count);
    problem[b].upper = problem[b].lower + 1 + random.Below(count);
    problem[b].size = 1 + random.Below(max_size);
  }
  return problem;
}

}  // namespace sluice::pack
