// Which bytes of its buffers a tile of a call touches. Neighbouring calls see one buffer in
// different shapes, so they are compared in bytes.

#ifndef PASSES_PLANNER_REACH_H_
#define PASSES_PLANNER_REACH_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/tiling.h"

namespace sluice::planner {

inline constexpr int64_t kFar = std::numeric_limits<int64_t>::max() / 4;

// [low, high), of points, indices or bytes. The default is empty.
struct Range {
  int64_t low = kFar;
  int64_t high = -kFar;

  bool empty() const { return low >= high; }
};

// The indices that `points` need of a dimension with this window.
Range IndicesFor(const Window& window, Range points, int64_t extent);

// One of a call's views, with a layout that is known when compiling.
struct ViewAccess {
  const View* view = nullptr;
  const ExternParam* param = nullptr;
  std::vector<Window> windows;
  int64_t offset = 0;
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;

  // From the first byte to the last that a tile touches. It has a range of points for each axis.
  Range Reach(std::span<const Range> tile) const;
};

// One for each view. Nothing if a layout is known only at run time.
std::optional<std::vector<ViewAccess>> AccessesOf(const Module& module, const Op& call);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_REACH_H_
