#include "passes/memory/pack/conflicts.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {
namespace {

int64_t Granule(const Sections& sections) {
  int64_t of_alignments = 0;
  int64_t of_sizes = 0;
  for (int b = 0; b < sections.buffer_count(); ++b) {
    const Buffer& buffer = sections.problem()[b];
    of_alignments = std::gcd(of_alignments, buffer.alignment);
    of_sizes = std::gcd(of_sizes, LowestOffset(buffer));
    for (const Piece& piece : sections.pieces(b)) {
      of_sizes = std::gcd(of_sizes, piece.top);
    }
  }
  const bool sizes_keep_alignment =
      of_sizes > 0 &&
      std::all_of(sections.problem().begin(), sections.problem().end(),
                  [&](const Buffer& buffer) { return of_sizes % buffer.alignment == 0; });
  return sizes_keep_alignment ? of_sizes : std::max<int64_t>(of_alignments, 1);
}

void AssignKinds(const Sections& sections, Conflicts& conflicts) {
  std::map<std::tuple<int, int, int64_t, int64_t>, int> kinds;
  for (int b = 0; b < sections.buffer_count(); ++b) {
    const Buffer& buffer = sections.problem()[b];
    Conflicts::Item& item = conflicts.items[b];
    item.kind = b;
    const int64_t padded = AlignUp(buffer.size, conflicts.granule);
    if (buffer.pin || buffer.lowest > 0 || !buffer.gaps.empty() || padded % buffer.alignment != 0) {
      continue;
    }
    const std::tuple key(item.span.first, item.span.end, buffer.alignment,
                         buffer.size + buffer.slack - padded);
    item.kind = kinds.emplace(key, b).first->second;
  }
}

void FindNeighbours(const Sections& sections, Conflicts& conflicts) {
  struct Owned {
    const Piece* piece;
    int buffer;
  };
  std::vector<std::vector<Owned>> starting(sections.count());
  for (int b = 0; b < sections.buffer_count(); ++b) {
    for (const Piece& piece : sections.pieces(b)) {
      starting[piece.first].push_back({&piece, b});
    }
  }
  std::vector<Owned> live;
  for (int s = 0; s < sections.count(); ++s) {
    std::erase_if(live, [&](const Owned& a) { return a.piece->end == s; });
    for (const Owned& a : starting[s]) {
      for (const Owned& b : live) {
        const int64_t a_top = conflicts.Top(*a.piece);
        const int64_t b_top = conflicts.Top(*b.piece);
        conflicts.items[a.buffer].neighbours.push_back({b.buffer, a_top, b_top});
        conflicts.items[b.buffer].neighbours.push_back({a.buffer, b_top, a_top});
      }
      live.push_back(a);
    }
    for (const Owned& a : live) conflicts.members[s].push_back(a.buffer);
  }
}

// Buffers with gaps can conflict more than once; the largest distances count.
void MergeRepeats(std::vector<Conflicts::Neighbour>& neighbours) {
  std::sort(neighbours.begin(), neighbours.end(),
            [](const auto& a, const auto& b) { return a.buffer < b.buffer; });
  std::vector<Conflicts::Neighbour> merged;
  for (const Conflicts::Neighbour& next : neighbours) {
    if (merged.empty() || merged.back().buffer != next.buffer) {
      merged.push_back(next);
    }
    merged.back().above = std::max(merged.back().above, next.above);
    merged.back().below = std::max(merged.back().below, next.below);
  }
  neighbours = std::move(merged);
}

}  // namespace

int64_t Conflicts::Entries(const Sections& sections) {
  std::vector<int64_t> starts(sections.count() + 1);
  std::vector<int64_t> ends(sections.count() + 1);
  for (int b = 0; b < sections.buffer_count(); ++b) {
    for (const Piece& piece : sections.pieces(b)) {
      ++starts[piece.first];
      ++ends[piece.end];
    }
  }
  int64_t entries = 0;
  int64_t live = 0;
  for (int s = 0; s < sections.count(); ++s) {
    live += starts[s] - ends[s];
    entries += live + 2 * starts[s] * live;
  }
  return entries;
}

Conflicts::Conflicts(const Sections& sections)
    : granule(Granule(sections)), items(sections.buffer_count()), members(sections.count()) {
  for (int b = 0; b < sections.buffer_count(); ++b) {
    const auto pieces = sections.pieces(b);
    if (pieces.empty()) continue;
    items[b].span = {pieces.front().first, pieces.back().end};
    int reached = pieces.front().first;
    for (const Piece& piece : pieces) {
      has_holes |= piece.first != reached;
      exact &= piece.bottom == 0;
      reached = piece.end;
    }
  }
  AssignKinds(sections, *this);
  FindNeighbours(sections, *this);
  for (Item& item : items) MergeRepeats(item.neighbours);
}

}  // namespace sluice::pack
