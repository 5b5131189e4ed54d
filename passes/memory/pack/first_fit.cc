#include "passes/memory/pack/first_fit.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {
namespace {

struct Bytes {
  int64_t bottom;
  int64_t top;
};

// Sorted, with touching ranges merged, which keeps a dense packing's short.
using ByteSet = std::vector<Bytes>;

// The bytes taken at each time, as a segment tree over the sections.
class Occupancy {
 public:
  Occupancy(const Sections& sections, int64_t& work)
      : sections_(sections),
        work_(work),
        leaves_(std::bit_ceil(static_cast<size_t>(sections.count()))),
        throughout_(2 * leaves_),
        sometime_(2 * leaves_) {}

  void Take(int buffer, int64_t offset) {
    for (const Piece& piece : sections_.pieces(buffer)) {
      const Bytes bytes = {offset + piece.bottom, offset + piece.top};
      ForEachNode(piece, [&](size_t node, bool covered) {
        if (covered && node < leaves_) Add(bytes, throughout_[node]);
        Add(bytes, sometime_[node]);
      });
    }
  }

  int64_t LowestFit(int buffer) {
    cursors_.clear();
    for (const Piece& piece : sections_.pieces(buffer)) {
      ForEachNode(piece, [&](size_t node, bool covered) {
        const ByteSet& set = covered ? sometime_[node] : throughout_[node];
        if (set.empty()) return;
        cursors_.push_back({set.data(), set.data() + set.size(), &piece});
      });
    }
    const int64_t alignment = sections_.problem()[buffer].alignment;
    int64_t offset = LowestOffset(sections_.problem()[buffer]);
    size_t agreed = 0;
    for (size_t i = 0; agreed < cursors_.size();) {
      const int64_t fit = NextFit(cursors_[i], offset, alignment);
      agreed = fit == offset ? agreed + 1 : 1;
      offset = fit;
      if (++i == cursors_.size()) i = 0;
    }
    return offset;
  }

 private:
  // The ranges of one set that `piece` has yet to clear.
  struct Cursor {
    const Bytes* next;
    const Bytes* end;
    const Piece* piece;
  };

  // Visits the nodes that tile the piece's sections (covered), and those above.
  template <typename Visit>
  void ForEachNode(const Piece& piece, const Visit& visit) const {
    const size_t first = leaves_ + piece.first;
    const size_t end = leaves_ + piece.end;
    for (size_t l = first, r = end; l < r; l /= 2, r /= 2) {
      if (l % 2 == 1) visit(l++, true);
      if (r % 2 == 1) visit(--r, true);
    }
    for (int level = 1; (first >> level) > 0; ++level) {
      const size_t left = first >> level;
      const size_t right = (end - 1) >> level;
      const bool left_is_cut = (left << level) != first;
      const bool right_is_cut = ((right + 1) << level) != end;
      if (left_is_cut) visit(left, false);
      if (right_is_cut && !(left_is_cut && left == right)) visit(right, false);
    }
  }

  void Add(Bytes bytes, ByteSet& set) {
    constexpr int kStepsPerAdd = 12;
    work_ += kStepsPerAdd;
    const auto first = std::partition_point(
        set.begin(), set.end(), [&](const Bytes& other) { return other.top < bytes.bottom; });
    auto last = first;
    for (; last != set.end() && last->bottom <= bytes.top; ++last) {
      bytes = {std::min(bytes.bottom, last->bottom), std::max(bytes.top, last->top)};
    }
    if (first == last) {
      set.insert(first, bytes);
    } else {
      *first = bytes;
      set.erase(first + 1, last);
    }
  }

  int64_t NextFit(Cursor& cursor, int64_t offset, int64_t alignment) {
    const Bytes* const start = cursor.next;
    for (; cursor.next != cursor.end; ++cursor.next) {
      if (cursor.next->bottom >= offset + cursor.piece->top) break;
      if (cursor.next->top > offset + cursor.piece->bottom) {
        offset = AlignUp(cursor.next->top - cursor.piece->bottom, alignment);
      }
    }
    work_ += 2 + (cursor.next - start);
    return offset;
  }

  const Sections& sections_;
  int64_t& work_;
  size_t leaves_;
  std::vector<ByteSet> throughout_;  // Taken in all of a node's sections.
  std::vector<ByteSet> sometime_;    // Taken in any, and not from above.
  std::vector<Cursor> cursors_;
};

// The most work that one run may take. Best fit stands in past it, but wastes bytes in gaps and
// under pins, so a problem that has those is worth waiting longer for.
int64_t WorkLimit(const Sections& sections) {
  const bool suits_best_fit = std::ranges::all_of(
      sections.problem(), [](const Buffer& buffer) { return !buffer.pin && buffer.gaps.empty(); });
  return suits_best_fit ? 1'000'000'000 / sections.Slowdown() : 2'000'000'000;
}

}  // namespace

std::optional<std::vector<int64_t>> FirstFit(const Sections& sections,
                                             const std::vector<int>& order, int64_t& steps) {
  const Problem& problem = sections.problem();
  const int64_t limit = WorkLimit(sections);
  int64_t work = 0;
  int64_t placed = 0;
  // Whether the pace so far passes the limit. The first few buffers say too little about it.
  const auto too_slow = [&] {
    return work > limit / 16 && work / placed > limit / std::ssize(order);
  };
  Occupancy occupancy(sections, work);
  std::vector<int64_t> offsets(problem.size());
  for (const bool pinned : {true, false}) {
    for (const int b : order) {
      if (problem[b].pin.has_value() != pinned || too_slow()) continue;
      offsets[b] = pinned ? problem[b].pin.value_or(0) : occupancy.LowestFit(b);
      occupancy.Take(b, offsets[b]);
      ++placed;
    }
  }
  steps -= (work + std::ssize(order)) * sections.Slowdown();
  if (placed < std::ssize(order)) return std::nullopt;
  return offsets;
}

}  // namespace sluice::pack
