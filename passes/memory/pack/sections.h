// A problem with time cut into sections: the fewest moments at which to look
// so that every two pieces that are live together are seen together.

#ifndef PASSES_MEMORY_PACK_SECTIONS_H_
#define PASSES_MEMORY_PACK_SECTIONS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "passes/memory/pack/problem.h"

namespace sluice::pack {

// The sections [first, end).
struct Span {
  int first = 0;
  int end = 0;
};

// A buffer's bytes [bottom, top), held during the sections [first, end).
struct Piece {
  int first = 0;
  int end = 0;
  int64_t bottom = 0;
  int64_t top = 0;
};

class Sections {
 public:
  // `problem` must outlive this.
  explicit Sections(const Problem& problem);

  const Problem& problem() const { return problem_; }
  int buffer_count() const { return static_cast<int>(problem_.size()); }
  int count() const { return static_cast<int>(times_.size()); }

  // In order of time. A buffer without gaps has one; an empty one has none.
  absl::Span<const Piece> pieces(int buffer) const {
    return {pieces_.data() + piece_starts_[buffer],
            piece_starts_[buffer + 1] - piece_starts_[buffer]};
  }

  int64_t time(int section) const { return times_[section]; }
  int64_t load(int section) const { return loads_[section]; }

  // How many times longer a step takes, once tables by section outgrow the processor's caches.
  int Slowdown() const { return std::min(1 + count() / 32'768, 6); }

  // No packing is lower: the largest load, or more where alignment wastes
  // bytes or a buffer is pinned high.
  int64_t LowerBound() const;

 private:
  const Problem& problem_;
  std::vector<Piece> pieces_;
  std::vector<size_t> piece_starts_;
  std::vector<int64_t> times_;
  std::vector<int64_t> loads_;
};

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_SECTIONS_H_
