#ifndef PASSES_MEMORY_PLAN_LOAD_PROFILE_H_
#define PASSES_MEMORY_PLAN_LOAD_PROFILE_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace sluice::memory {

// The live bytes at each time in [0, duration), as a segment tree.
class LoadProfile {
 public:
  explicit LoadProfile(int64_t duration)
      : leaves_(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(duration)))),
        nodes_(2 * leaves_) {}

  // Both take the times [from, to). `bytes` is not negative.
  void Add(int64_t from, int64_t to, int64_t bytes) { AddBelow(1, leaves_, from, to, bytes); }
  int64_t Peak(int64_t from, int64_t to) const { return PeakBelow(1, leaves_, from, to); }

 private:
  struct Node {
    int64_t throughout = 0;
    int64_t peak = 0;  // Without what the nodes above add.
  };

  // Times count from the start of the node, which is `width` long.
  void AddBelow(int64_t node, int64_t width, int64_t from, int64_t to, int64_t bytes) {
    if (to <= 0 || from >= width) return;
    if (from <= 0 && to >= width) {
      nodes_[node].throughout += bytes;
      nodes_[node].peak += bytes;
      return;
    }
    width /= 2;
    AddBelow(2 * node, width, from, to, bytes);
    AddBelow(2 * node + 1, width, from - width, to - width, bytes);
    nodes_[node].peak =
        nodes_[node].throughout + std::max(nodes_[2 * node].peak, nodes_[2 * node + 1].peak);
  }

  int64_t PeakBelow(int64_t node, int64_t width, int64_t from, int64_t to) const {
    if (to <= 0 || from >= width) return 0;
    if (from <= 0 && to >= width) return nodes_[node].peak;
    width /= 2;
    return nodes_[node].throughout +
           std::max(PeakBelow(2 * node, width, from, to),
                    PeakBelow(2 * node + 1, width, from - width, to - width));
  }

  int64_t leaves_;
  std::vector<Node> nodes_;
};

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_LOAD_PROFILE_H_
