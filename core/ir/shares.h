// How a call's work can be shared among threads. Each gets a box of the same size, but for those at
// the far edges: four threads share [14, 6] as boxes of [4, 6], [7, 3] or [14, 2].

#ifndef CORE_IR_SHARES_H_
#define CORE_IR_SHARES_H_

#include <cstdint>
#include <span>
#include <vector>

namespace sluice {

struct Share {
  std::vector<int64_t> points;  // On each axis.
  int64_t tasks = 1;
  double fraction = 1;  // Of the work, that the busiest task gets.
};

// For each set of axes that can be cut, the share with the least fraction, and then the fewest
// tasks. The least comes first. Boxes start on multiples of `granules`.
std::vector<Share> SharesOf(std::span<const int64_t> axes, std::span<const int64_t> granules,
                            int64_t threads);

}  // namespace sluice

#endif  // CORE_IR_SHARES_H_
