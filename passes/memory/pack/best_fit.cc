#include "passes/memory/pack/best_fit.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {
namespace {

constexpr int64_t kStepsPerNode = 6;
constexpr int64_t kStepsPerSegment = 50;

// Finds the first of a list of spans that lies within a given one. It is a k-d tree of the points
// (first, end), in an array: a subtree is a slice, with its root in the middle.
class SpanIndex {
 public:
  SpanIndex(const std::vector<Span>& spans, int64_t& work) : work_(work), positions_(spans.size()) {
    nodes_.reserve(spans.size());
    for (const Span span : spans) nodes_.push_back({{static_cast<int>(nodes_.size()), span}});
    Build(absl::MakeSpan(nodes_), true);
    for (size_t i = 0; i < nodes_.size(); ++i) positions_[nodes_[i].own.index] = i;
  }

  std::optional<int> FirstWithin(Span span) {
    int first = kNone;
    Find(absl::MakeSpan(nodes_), span, first);
    return first == kNone ? std::nullopt : std::optional(first);
  }

  void Remove(int index) { Remove(absl::MakeSpan(nodes_), positions_[index]); }

 private:
  static constexpr int kNone = std::numeric_limits<int>::max();

  // By default none: it lies within no span, and comes before no other.
  struct Entry {
    int index = kNone;
    Span span = {-kNone, kNone};

    bool Beats(int other, Span within) const {
      return index < other && span.first >= within.first && span.end <= within.end;
    }
  };

  struct Node {
    Entry own;
    Entry bound;  // The lowest index, the latest start and the earliest end in the subtree.
  };

  using Tree = absl::Span<Node>;

  static Node& Root(Tree tree) { return tree[tree.size() / 2]; }
  static Tree Left(Tree tree) { return tree.first(tree.size() / 2); }
  static Tree Right(Tree tree) { return tree.subspan(tree.size() / 2 + 1); }
  static Entry Bound(Tree tree) { return tree.empty() ? Entry{} : Root(tree).bound; }

  void UpdateBound(Tree tree) {
    work_ += kStepsPerNode;
    Entry bound = Root(tree).own;
    for (const Entry child : {Bound(Left(tree)), Bound(Right(tree))}) {
      bound.index = std::min(bound.index, child.index);
      bound.span = {std::max(bound.span.first, child.span.first),
                    std::min(bound.span.end, child.span.end)};
    }
    Root(tree).bound = bound;
  }

  void Build(Tree tree, bool by_first) {
    if (tree.empty()) return;
    work_ += kStepsPerNode * std::ssize(tree);
    std::ranges::nth_element(tree, &Root(tree), {}, [&](const Node& node) {
      return std::pair(by_first ? node.own.span.first : node.own.span.end, node.own.index);
    });
    Build(Left(tree), !by_first);
    Build(Right(tree), !by_first);
    UpdateBound(tree);
  }

  void Find(Tree tree, Span within, int& first) {
    work_ += kStepsPerNode;
    if (!Bound(tree).Beats(first, within)) return;
    if (Root(tree).own.Beats(first, within)) first = Root(tree).own.index;
    const bool left_first = Bound(Left(tree)).index < Bound(Right(tree)).index;
    Find(left_first ? Left(tree) : Right(tree), within, first);
    Find(left_first ? Right(tree) : Left(tree), within, first);
  }

  void Remove(Tree tree, size_t position) {
    const size_t root = tree.size() / 2;
    if (position < root) {
      Remove(Left(tree), position);
    } else if (position > root) {
      Remove(Right(tree), position - root - 1);
    } else {
      Root(tree).own = {};
    }
    UpdateBound(tree);
  }

  int64_t& work_;
  std::vector<Node> nodes_;
  std::vector<size_t> positions_;  // By index.
};

// The skyline, as a linked list of level segments, each known by its first section. Neighbours
// differ in level.
class Contour {
 public:
  struct Valley {
    Span span;
    int64_t level;
    int64_t lower_side;
  };

  Contour(int sections, int64_t& work) : work_(work), segments_(sections + 1) {
    segments_[0] = {.level = 0, .previous = sections, .end = sections};
    by_level_.emplace(0, 0);
  }

  Valley Lowest() {
    while (segments_[by_level_.top().second].level != by_level_.top().first) by_level_.pop();
    const auto [level, first] = by_level_.top();
    const Segment& segment = segments_[first];
    return {{first, segment.end},
            level,
            std::min(segments_[segment.previous].level, segments_[segment.end].level)};
  }

  // Leaves no part of `span`, which overlaps the valley, under `level`.
  void Raise(const Valley& valley, Span span, int64_t level) {
    int first = valley.span.first;
    while (first > span.first) first = segments_[first].previous;
    if (first < span.first) Split(first, span.first);
    for (int s = span.first, end = s; s < span.end; s = end) {
      if (segments_[s].end > span.end) {
        Split(s, span.end);
        Enqueue(span.end);
      }
      end = segments_[s].end;
      segments_[s].level = std::max(segments_[s].level, level);
      if (!JoinPrevious(s)) Enqueue(s);
    }
    JoinPrevious(span.end);
  }

 private:
  // The level of the wall past the last section, which is also before the first, and of sections
  // that start no segment.
  static constexpr int64_t kWall = std::numeric_limits<int64_t>::max();

  struct Segment {
    int64_t level = kWall;
    int previous = 0;
    int end = 0;
  };

  void Enqueue(int first) {
    work_ += kStepsPerSegment;
    by_level_.emplace(segments_[first].level, first);
  }

  void Split(int first, int at) {
    Segment& segment = segments_[first];
    segments_[at] = {segment.level, first, segment.end};
    segments_[segment.end].previous = at;
    segment.end = at;
  }

  bool JoinPrevious(int first) {
    Segment& segment = segments_[first];
    if (segments_[segment.previous].level != segment.level) return false;
    segments_[segment.previous].end = segment.end;
    segments_[segment.end].previous = segment.previous;
    segment.level = kWall;
    return true;
  }

  using Queued = std::pair<int64_t, int>;  // A level and a segment, which may since have left it.

  int64_t& work_;
  std::vector<Segment> segments_;
  std::priority_queue<Queued, std::vector<Queued>, std::greater<>> by_level_;
};

// The pieces of pinned buffers that are not part of the skyline yet.
class Pins {
 public:
  Pins(const Sections& sections, int64_t& work)
      : pieces_(LowestFirst(sections)), index_(Negated(pieces_), work) {}

  // Removes the lowest piece that is live during `span`, if it starts under `top`.
  std::optional<Piece> TakeUnder(Span span, int64_t top) {
    const std::optional<int> lowest = index_.FirstWithin({1 - span.end, -1 - span.first});
    if (!lowest || pieces_[*lowest].bottom >= top) return std::nullopt;
    index_.Remove(*lowest);
    return pieces_[*lowest];
  }

 private:
  static std::vector<Piece> LowestFirst(const Sections& sections) {
    std::vector<Piece> pieces;
    for (int b = 0; b < sections.buffer_count(); ++b) {
      const std::optional<int64_t> pin = sections.problem()[b].pin;
      if (!pin) continue;
      for (const Piece& piece : sections.pieces(b)) {
        pieces.push_back({piece.first, piece.end, *pin + piece.bottom, *pin + piece.top});
      }
    }
    std::ranges::stable_sort(pieces, {}, &Piece::bottom);
    return pieces;
  }

  // A piece overlaps [a, b) if -first >= 1 - b and -end <= -1 - a, which is a test for "within".
  static std::vector<Span> Negated(const std::vector<Piece>& pieces) {
    std::vector<Span> spans;
    spans.reserve(pieces.size());
    for (const Piece& piece : pieces) spans.push_back({-piece.first, -piece.end});
    return spans;
  }

  std::vector<Piece> pieces_;  // With the bytes of the pool, not of the buffer.
  SpanIndex index_;
};

}  // namespace

std::vector<int64_t> BestFit(const Sections& sections, const std::vector<int>& order,
                             int64_t& steps) {
  const Problem& problem = sections.problem();
  std::vector<int64_t> offsets(problem.size());
  std::vector<int> buffers;
  std::vector<Span> lives;
  for (const int b : order) {
    offsets[b] = LowestOffset(problem[b]);
    const auto pieces = sections.pieces(b);
    if (problem[b].pin || pieces.empty()) continue;
    buffers.push_back(b);
    lives.push_back({pieces.front().first, pieces.back().end});
  }
  int64_t work = 0;
  SpanIndex unplaced(lives, work);
  Pins pins(sections, work);
  Contour contour(sections.count(), work);
  for (size_t placed = 0; placed < buffers.size();) {
    const Contour::Valley valley = contour.Lowest();
    const std::optional<int> next = unplaced.FirstWithin(valley.span);
    if (!next) {
      contour.Raise(valley, valley.span, valley.lower_side);
      continue;
    }
    const int b = buffers[*next];
    const int64_t offset = std::max(offsets[b], AlignUp(valley.level, problem[b].alignment));
    const int64_t top = offset + problem[b].size;
    if (const std::optional<Piece> pin = pins.TakeUnder(lives[*next], top)) {
      contour.Raise(valley, {pin->first, pin->end}, pin->top);
      continue;
    }
    offsets[b] = offset;
    contour.Raise(valley, lives[*next], top);
    unplaced.Remove(*next);
    ++placed;
  }
  steps -= work * sections.Slowdown();
  return offsets;
}

}  // namespace sluice::pack
