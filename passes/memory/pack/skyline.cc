#include "passes/memory/pack/skyline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "passes/memory/pack/conflicts.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"

namespace sluice::pack {

Skyline::Skyline(const Sections& sections, const Conflicts& conflicts,
                 const std::vector<double>& priorities)
    : sections_(sections),
      conflicts_(conflicts),
      priorities_(priorities),
      seen_in_(sections.buffer_count(), -1) {}

bool Skyline::Reset(int64_t capacity) {
  trail_.clear();
  buffers_.clear();
  state_.assign(sections_.count(), {});
  for (int b = 0; b < sections_.buffer_count(); ++b) {
    const Buffer& buffer = sections_.problem()[b];
    const int64_t low = LowestOffset(buffer);
    const int64_t high = capacity - buffer.size - buffer.slack;
    if (low > high) return false;
    buffers_.push_back({low, low, buffer.pin.value_or(high)});
    for (const Piece& piece : sections_.pieces(b)) {
      const int64_t top = conflicts_.Top(piece);
      for (int s = piece.first; s < piece.end; ++s) {
        state_[s].unplaced += top;
        state_[s].ceiling = std::max(state_[s].ceiling, buffers_[b].high + top);
      }
    }
    const Span span = conflicts_.items[b].span;
    for (int s = span.first; s + 1 < span.end; ++s) ++state_[s].links;
    steps_ += int64_t{2} * (span.end - span.first);
  }
  for (Section& section : state_) {
    section.ceiling -= section.ceiling % conflicts_.granule;
  }
  stale_ = {0, sections_.count()};
  stale_level_ = 0;
  return RefreshFloors();
}

bool Skyline::Place(int buffer) {
  const Conflicts::Item& item = conflicts_.items[buffer];
  const int64_t offset = buffers_[buffer].rest;
  Set(buffers_[buffer].low, kInfinity);
  for (const Piece& piece : sections_.pieces(buffer)) {
    const int64_t top = conflicts_.Top(piece);
    for (int s = piece.first; s < piece.end; ++s) {
      Set(state_[s].unplaced, state_[s].unplaced - top);
    }
  }
  for (int s = item.span.first; s + 1 < item.span.end; ++s) {
    Set(state_[s].links, state_[s].links - 1);
  }
  stale_ = item.span;
  stale_level_ = offset;
  culprit_ = -1;
  steps_ += 2 * std::ssize(item.neighbours) + int64_t{4} * (item.span.end - item.span.first);
  for (const Conflicts::Neighbour& neighbour : item.neighbours) {
    const int other = neighbour.buffer;
    Bounds& bounds = buffers_[other];
    if (bounds.low == kInfinity || bounds.rest >= offset + neighbour.above) continue;
    const int64_t rest = AlignUp(offset + neighbour.above, sections_.problem()[other].alignment);
    Set(bounds.rest, rest);
    const bool belongs_below =
        conflicts_.items[other].kind == item.kind && priorities_[other] > priorities_[buffer];
    if (!Raise(other, belongs_below ? rest + 1 : rest)) return false;
  }
  return RefreshFloors();
}

bool Skyline::LeaveEmpty(int section) {
  const int64_t floor = state_[section].floor;
  stale_ = {section, section + 1};
  stale_level_ = floor;
  culprit_ = section;
  // The section's lowest buffer is one that was already higher, or lies on a
  // buffer from outside the section.
  int64_t next_floor = kInfinity;
  lifted_.clear();
  for (const int b : conflicts_.members[section]) {
    seen_in_[b] = section;
    if (buffers_[b].low == floor) {
      lifted_.push_back(b);
    } else {
      next_floor = std::min(next_floor, buffers_[b].low);
    }
  }
  for (const int b : lifted_) {
    for (const Conflicts::Neighbour& under : conflicts_.items[b].neighbours) {
      if (seen_in_[under.buffer] == section) continue;
      next_floor = std::min(next_floor, buffers_[under.buffer].low + under.below);
    }
    steps_ += 3 * std::ssize(conflicts_.items[b].neighbours);
  }
  next_floor = std::max(next_floor, floor + 1);
  if (next_floor + state_[section].unplaced > state_[section].ceiling) {
    return false;
  }
  for (const int b : lifted_) {
    if (!Raise(b, next_floor)) return false;
  }
  for (const int b : lifted_) {
    if (!Lift(b)) return false;
  }
  return RefreshFloors();
}

// Raises a buffer onto the lowest top that an unplaced neighbour can have.
bool Skyline::Lift(int buffer) {
  int64_t support = kInfinity;
  bool fits_under_all = true;
  for (const Conflicts::Neighbour& other : conflicts_.items[buffer].neighbours) {
    const int64_t low = buffers_[other.buffer].low;
    support = std::min(support, low + other.below);
    fits_under_all &= buffers_[buffer].rest + other.above <= low;
  }
  // If it does, no packing from here is as low as it could be.
  return !fits_under_all && Raise(buffer, support);
}

bool Skyline::Raise(int buffer, int64_t low) {
  Bounds& bounds = buffers_[buffer];
  if (low <= bounds.low) return true;
  if (low > bounds.high) return false;
  const Span span = conflicts_.items[buffer].span;
  stale_ = {std::min(stale_.first, span.first), std::max(stale_.end, span.end)};
  stale_level_ = std::min(stale_level_, bounds.low);
  Set(bounds.low, low);
  return true;
}

bool Skyline::RefreshFloors() {
  for (int s = stale_.first; s < stale_.end; ++s) {
    Section& section = state_[s];
    ++steps_;
    if (section.floor < stale_level_ || section.floor == kInfinity) continue;
    int64_t floor = kInfinity;
    for (const int b : conflicts_.members[s]) {
      floor = std::min(floor, buffers_[b].low);
    }
    steps_ += 2 * std::ssize(conflicts_.members[s]);
    if (floor != section.floor) Set(section.floor, floor);
    if (floor == kInfinity) continue;
    if (section.Spare() < 0) {
      culprit_ = s;
      return false;
    }
    int64_t options = 0;
    for (const int b : conflicts_.members[s]) {
      options += static_cast<int64_t>(CanRestAtFloor(b, s));
    }
    if (options != section.options) Set(section.options, options);
  }
  return true;
}

void Skyline::Undo(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) {
    *trail_.back().first = trail_.back().second;
  }
}

std::vector<int64_t> Skyline::Offsets() const {
  std::vector<int64_t> offsets;
  offsets.reserve(buffers_.size());
  for (const Bounds& bounds : buffers_) offsets.push_back(bounds.rest);
  return offsets;
}

}  // namespace sluice::pack
