// The buffer-packing problem: give each buffer an offset so that buffers that
// are live together do not overlap, and the highest byte is low.

#ifndef CORE_PASS_PACKING_H_
#define CORE_PASS_PACKING_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sluice::pack {

// Sizes, alignments and pins of a whole problem add up to no more than this,
// so no algorithm has to check for overflow.
inline constexpr int64_t kMaxBytes = int64_t{1} << 60;

// During [lower, upper) a buffer needs only its bytes [window_lower,
// window_upper): by default, none.
struct Gap {
  int64_t lower = 0;
  int64_t upper = 0;
  int64_t window_lower = 0;
  int64_t window_upper = 0;
};

struct Buffer {
  std::string id;
  int64_t lower = 0;  // Live on [lower, upper).
  int64_t upper = 0;
  int64_t size = 0;
  int64_t alignment = 1;
  // Bytes past the end that count towards the height but may be another
  // buffer's.
  int64_t slack = 0;
  int64_t lowest = 0;          // The offset is at least this.
  std::optional<int64_t> pin;  // The offset, if it is not free to choose.
  std::vector<Gap> gaps;       // Disjoint, in order of time.
};

using Problem = std::vector<Buffer>;

struct Goal {
  // An algorithm may stop at the first packing that is no higher.
  int64_t good_enough = 0;
  // A higher packing is of no use but to say how much would do.
  int64_t capacity = kMaxBytes;
  // The work allowed. A step takes a few nanoseconds.
  int64_t steps = 0;
};

struct Solution {
  // One a buffer, valid if perhaps too high. Empty if the algorithm failed.
  std::vector<int64_t> offsets;
  int64_t lower_bound = 0;  // No packing is lower; 0 if nothing is known.
};

using Algorithm = std::function<Solution(const Problem&, const Goal&)>;

}  // namespace sluice::pack

#endif  // CORE_PASS_PACKING_H_
