#include "passes/memory/pack/sections.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "passes/memory/pack/problem.h"

namespace sluice::pack {
namespace {

// A piece starts or ends.
struct Event {
  int64_t time;
  bool starts;
  uint32_t piece;
};

// Pieces that start on multiples of `granule` each waste the rest of their last
// granule, but for the topmost, which adds its slack instead.
int64_t PaddedLoad(const Sections& sections, int64_t granule) {
  // Per section, the padded sizes that start (positive) and end (negative).
  struct Change {
    int64_t bytes;
    int64_t saving;  // If the piece is the topmost.
  };
  std::vector<std::vector<Change>> changes(sections.count() + 1);
  for (int b = 0; b < sections.buffer_count(); ++b) {
    if (sections.problem()[b].alignment % granule != 0) continue;
    for (const Piece& piece : sections.pieces(b)) {
      if (piece.bottom % granule != 0) continue;
      const int64_t padding = AlignUp(piece.top, granule) - piece.top;
      const int64_t bytes = piece.top - piece.bottom + padding;
      const int64_t saving = padding - sections.problem()[b].slack;
      changes[piece.first].push_back({bytes, saving});
      changes[piece.end].push_back({-bytes, saving});
    }
  }
  std::multiset<int64_t> savings;
  int64_t load = 0;
  int64_t most = 0;
  for (const std::vector<Change>& section : changes) {
    for (const Change& change : section) {
      load += change.bytes;
      if (change.bytes > 0) {
        savings.insert(change.saving);
      } else {
        savings.erase(savings.find(change.saving));
      }
    }
    if (!savings.empty()) most = std::max(most, load - *savings.rbegin());
  }
  return most;
}

}  // namespace

Sections::Sections(const Problem& problem) : problem_(problem) {
  std::vector<Event> events;
  piece_starts_.push_back(0);
  for (const Buffer& buffer : problem) {
    for (const Gap& hold : Holds(buffer)) {
      const auto piece = static_cast<uint32_t>(pieces_.size());
      events.push_back({hold.lower, true, piece});
      events.push_back({hold.upper, false, piece});
      pieces_.push_back({.bottom = hold.window_lower, .top = hold.window_upper});
    }
    piece_starts_.push_back(pieces_.size());
  }
  std::ranges::sort(events, {}, [](const Event& e) { return std::pair(e.time, e.starts); });
  for (size_t i = 0; i < events.size(); ++i) {
    Piece& piece = pieces_[events[i].piece];
    (events[i].starts ? piece.first : piece.end) = count();
    // The live set is largest just after a start that is followed by an end.
    if (events[i].starts && !events[i + 1].starts) times_.push_back(events[i].time);
  }
  loads_.resize(times_.size() + 1);
  for (const Piece& piece : pieces_) {
    loads_[piece.first] += piece.top - piece.bottom;
    loads_[piece.end] -= piece.top - piece.bottom;
  }
  std::partial_sum(loads_.begin(), loads_.end(), loads_.begin());
}

int64_t Sections::LowerBound() const {
  int64_t bound = *std::max_element(loads_.begin(), loads_.end());
  std::set<int64_t> alignments;
  for (const Buffer& buffer : problem_) {
    bound = std::max(bound, LowestOffset(buffer) + buffer.size + buffer.slack);
    if (buffer.alignment > 1 || buffer.slack > 0) alignments.insert(buffer.alignment);
  }
  // Each costs a sweep, and the smallest cover the most buffers.
  constexpr int kMaxAlignmentsTried = 8;
  int tried = 0;
  for (const int64_t alignment : alignments) {
    if (++tried > kMaxAlignmentsTried) break;
    bound = std::max(bound, PaddedLoad(*this, alignment));
  }
  return bound;
}

}  // namespace sluice::pack
