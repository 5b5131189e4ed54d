// A call, as a member of a group sees it: cut into bands along its outermost axis.

#ifndef PASSES_PLANNER_BANDED_CALL_H_
#define PASSES_PLANNER_BANDED_CALL_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/tiling.h"
#include "passes/planner/reach.h"

namespace sluice::planner {

// A view as a sequence of rows, which successive bands cover in order. A row is one index of a
// dimension of the array that the view subscripts.
struct Rows {
  Window window;
  size_t dimension = 0;  // Of that array, in which those before it have one index each.
  int64_t first = 0;     // The view's first row.
  int64_t count = 0;
  int64_t bytes = 0;  // Of one.

  // How far a point moves the window, if that has no divisor.
  int64_t PointBytes() const { return window.step * bytes; }
  Range BytesFor(Range points) const {
    const Range rows = IndicesFor(window, points, count);
    return {(first + rows.low) * bytes, (first + rows.high) * bytes};
  }
};

struct BandedCall {
  std::vector<int64_t> axes;
  int64_t axis = 0;
  int64_t granule = 1;  // Bands of a multiple of this keep to the kernel's granule and alignments.
  bool has_halo = false;       // Neighbouring bands read some of the same rows.
  bool takes_any_band = true;  // A short band leaves no gaps in a tile that must be dense.
  std::vector<ViewAccess> accesses;
  std::vector<std::optional<Rows>> rows;  // For each of those.

  int64_t Points() const { return axes[axis]; }
  Range Reach(size_t view, Range points) const;
  // Whether bands write the view's whole buffer, in order, and each byte once.
  bool Produces(size_t view, int64_t buffer_bytes) const;
};

// Nothing unless `op` is a call that can be cut so.
std::optional<BandedCall> BandedCallOf(const Module& module, const Op& op);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_BANDED_CALL_H_
