#include "core/check/values/contents.h"

#include <algorithm>
#include <iterator>

namespace sluice::check {
namespace {

// Steps are charged for what is stored, so that the budget also bounds memory.
constexpr int64_t kReadSteps = 15;
constexpr int64_t kWriteSteps = 30;

}  // namespace

void Contents::Append(Stretch stretch) {
  if (stretch.bytes == 0) return;
  if (pieces_.empty() || pieces_.back().first.Plus(size_ - pieces_.back().start) != stretch.first) {
    pieces_.push_back({static_cast<int32_t>(size_), stretch.first});
  }
  size_ += stretch.bytes;
}

Stretch Contents::From(int64_t offset) const {
  const auto after = std::ranges::upper_bound(pieces_, offset, {}, &Piece::start);
  return {after[-1].first.Plus(offset - after[-1].start),
          (after == pieces_.end() ? size_ : after->start) - offset};
}

Contents Memory::Read(const ByteSet& bytes, Effort& effort) const {
  Contents contents;
  for (ByteSet::Run run = bytes.From(0); run.begin != ByteSet::kNone; run = bytes.From(run.end)) {
    auto after = from_.upper_bound(run.begin);
    for (int64_t at = run.begin; at < run.end; at = after++->first) {
      if (!effort.Spend(kReadSteps)) return contents;
      const auto& [begin, first] = *std::prev(after);
      contents.Append({first.Plus(at - begin), std::min<int64_t>(after->first, run.end) - at});
    }
  }
  return contents;
}

void Memory::Write(const ByteSet& bytes, const Contents& contents, Effort& effort) {
  int64_t offset = 0;
  for (ByteSet::Run run = bytes.From(0);
       run.begin != ByteSet::kNone && effort.Spend(kWriteSteps);) {
    Stretch stretch = contents.From(offset);
    stretch.bytes = std::min(stretch.bytes, run.end - run.begin);
    WriteStretch(run.begin, stretch);
    offset += stretch.bytes;
    run = bytes.From(run.begin + stretch.bytes);
  }
}

void Memory::WriteStretch(int64_t begin, Stretch stretch) {
  const int64_t end = begin + stretch.bytes;
  auto after = from_.upper_bound(end);
  const Origin next = std::prev(after)->second.Plus(end - std::prev(after)->first);
  after = from_.erase(from_.lower_bound(begin), after);
  const bool continues =
      begin > 0 && std::prev(after)->second.Plus(begin - std::prev(after)->first) == stretch.first;
  if (!continues) from_.emplace_hint(after, begin, stretch.first);
  if (next != stretch.first.Plus(stretch.bytes)) from_.emplace_hint(after, end, next);
}

}  // namespace sluice::check
