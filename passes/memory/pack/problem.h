// Questions about a packing problem that every algorithm and its callers share.

#ifndef PASSES_MEMORY_PACK_PROBLEM_H_
#define PASSES_MEMORY_PACK_PROBLEM_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/pass/packing.h"  // IWYU pragma: export

namespace sluice::pack {

// What is wrong with one buffer, if anything.
absl::Status CheckBuffer(const Buffer& buffer);

// Checks each buffer and the total size. Algorithms may assume all of it, and that pinned buffers
// do not collide.
absl::Status CheckProblem(const Problem& problem);

// The times at which `buffer` holds bytes, in order, each with the window that it holds.
std::vector<Gap> Holds(const Buffer& buffer);

int64_t Height(const Problem& problem, const std::vector<int64_t>& offsets);

inline int64_t AlignUp(int64_t offset, int64_t alignment) {
  if ((alignment & (alignment - 1)) == 0) return (offset + alignment - 1) & -alignment;
  return (offset + alignment - 1) / alignment * alignment;
}

inline int64_t LowestOffset(const Buffer& buffer) {
  return buffer.pin.value_or(AlignUp(buffer.lowest, buffer.alignment));
}

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_PROBLEM_H_
