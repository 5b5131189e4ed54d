#include "core/check/bytes.h"

#include <algorithm>
#include <iterator>

namespace sluice::check {
namespace {

constexpr int64_t kRunSteps = 3;
constexpr int64_t kLookUpSteps = 10;

}  // namespace

ByteSet::ByteSet(int64_t begin, int64_t element_bytes, std::span<const int64_t> extents,
                 std::span<const int64_t> strides)
    : begin_(begin), end_(begin + element_bytes), run_(element_bytes) {
  // Levels are merged wherever they can be, so that equal sets compare equal.
  for (int d = extents.size() - 1; d >= 0; --d) {
    if (extents[d] == 1) continue;
    end_ += (extents[d] - 1) * strides[d];
    if (levels_.empty() && strides[d] == run_) {
      run_ *= extents[d];
    } else if (!levels_.empty() && strides[d] == levels_.back().count * levels_.back().stride) {
      levels_.back().count *= extents[d];
    } else {
      levels_.push_back({extents[d], strides[d]});
    }
  }
  std::ranges::reverse(levels_);
}

ByteSet::Run ByteSet::From(int64_t at) const {
  if (empty() || at >= end_) return {};
  at = std::max(at, begin_);
  int64_t start = begin_;
  int64_t next = kNone;
  for (const Level& level : levels_) {
    const int64_t index = std::min((at - start) / level.stride, level.count - 1);
    start += index * level.stride;
    if (index + 1 < level.count) next = start + level.stride;
  }
  return at < start + run_ ? Run{at, start + run_} : Run{next, next + run_};
}

ByteSet::Run ByteSet::FirstCommon(const ByteSet& other, Effort& effort) const {
  if (end_ <= other.begin_ || other.end_ <= begin_) return {};
  for (Run mine = From(other.begin_); mine.begin != kNone && effort.Spend(kRunSteps);) {
    const Run theirs = other.From(mine.begin);
    if (theirs.begin < mine.end) return {theirs.begin, std::min(mine.end, theirs.end)};
    mine = From(theirs.begin);
  }
  return {};
}

template <typename Predicate>
std::optional<int64_t> Owners::Find(const ByteSet& bytes, int64_t from, Predicate matches,
                                    Effort& effort) const {
  for (int64_t at = bytes.From(from).begin; at != ByteSet::kNone && effort.Spend(kLookUpSteps);) {
    const auto after = from_.upper_bound(at);
    if (matches(std::prev(after)->second)) return at;
    at = bytes.From(after->first).begin;
  }
  return std::nullopt;
}

void Owners::Assign(const ByteSet& bytes, int64_t owner, Effort& effort) {
  for (auto at = FirstNotOwned(bytes, owner, effort); at && effort.Spend(3 * kLookUpSteps);) {
    const ByteSet::Run run = bytes.From(*at);
    if (run.begin == ByteSet::kNone) return;
    AssignRun(run, owner);
    at = run.end;
  }
}

void Owners::Claim(const ByteSet& bytes, int64_t owner, Effort& effort) {
  const auto is_free = [](int64_t other) { return other == kNobody; };
  for (auto at = Find(bytes, 0, is_free, effort); at && effort.Spend(3 * kLookUpSteps);) {
    const int64_t end = std::min(bytes.From(*at).end, from_.upper_bound(*at)->first);
    AssignRun({*at, end}, owner);
    at = Find(bytes, end, is_free, effort);
  }
}

void Owners::AssignRun(ByteSet::Run run, int64_t owner) {
  auto after = from_.upper_bound(run.end);
  const int64_t owner_after = std::prev(after)->second;
  after = from_.erase(from_.lower_bound(run.begin), after);
  if (std::prev(after)->second != owner) from_.emplace_hint(after, run.begin, owner);
  if (owner_after != owner) from_.emplace_hint(after, run.end, owner_after);
}

std::optional<int64_t> Owners::FirstNotOwned(const ByteSet& bytes, int64_t owner,
                                             Effort& effort) const {
  return Find(bytes, 0, [&](int64_t other) { return other != owner; }, effort);
}

std::optional<int64_t> Owners::FirstOfAnother(const ByteSet& bytes, int64_t owner,
                                              Effort& effort) const {
  return Find(bytes, 0, [&](int64_t other) { return other != owner && other != kNobody; }, effort);
}

}  // namespace sluice::check
