// A source's call as a box of points, and which part of it a call of the program would do. This
// reads the declaration for itself, and uses none of the functions with which passes cut calls.

#ifndef CORE_CHECK_VALUES_WHOLE_CALL_H_
#define CORE_CHECK_VALUES_WHOLE_CALL_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/check/bytes.h"
#include "core/check/path.h"
#include "core/check/values/trace.h"
#include "core/ir/tiling.h"

namespace sluice::check {

// [begin, end)
struct Interval {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Interval&) const = default;
};

// The points on each axis. Without any, it stands for the call as it is written.
using Tile = absl::InlinedVector<Interval, 4>;

// A kernel sums into an `inout` operand along the axes on which that has no window. Its progress is
// how many of their points it has seen, in row-major order.
inline constexpr int64_t kAllPoints = -1;

struct FoundTile {
  Tile tile;
  bool is_a_guess = false;  // Others would be given the same shapes and scalars.
};

class WholeCall {
 public:
  explicit WholeCall(const Node& whole);

  bool CanBeCut() const { return !axes_.empty(); }
  // Whether `call` has the shapes and the tile scalars of the whole.
  bool IsWhole(const Node& call) const;
  // Whether the windows of each `inout` operand give every element to just one point of their axis.
  // What else a kernel does to such an operand is beyond its declaration.
  bool InoutWindowsPartition() const { return inout_windows_partition_; }

  // The tile for which `call` has the right shapes, with its written operand `operand` starting at
  // the indices `start` of the whole's and, if it is `inout`, ending at `progress`. Nothing unless
  // the declaration allows such a cut.
  std::optional<FoundTile> FindTile(const Node& call, int operand, std::span<const int64_t> start,
                                    int64_t progress) const;

  // The part of an operand of the whole, laid out densely, that the tile is given.
  ByteSet Part(const Tile& tile, int operand) const;
  // What a scalar argument is for the tile.
  Scalar Argument(const Tile& tile, int scalar) const;
  // The progress of an `inout` operand before the tile. Nothing if its points are not consecutive.
  std::optional<int64_t> ProgressBefore(const Tile& tile, int operand) const;

 private:
  struct TileScalar {
    int64_t axis = -1;  // For any other scalar.
    bool is_count = false;
  };

  bool Partitions(const Window& window, int operand) const;
  Interval Indices(const Window& window, int operand, Interval points) const;
  const Window* WindowOn(int64_t axis, int operand) const;
  bool Allows(int64_t axis, Interval points) const;
  // Compares each windowed extent of `call` with that for these points.
  template <typename Compare>
  bool AllExtents(const Node& call, int64_t axis, Interval points, Compare compare) const;
  bool HasScalarsFor(const Node& call, int64_t axis, Interval points) const;
  std::optional<Interval> FindPoints(const Node& call, int64_t axis, Interval begins, Interval ends,
                                     bool& is_a_guess) const;
  Mode ModeOf(int operand) const { return whole_.op->views[operand].mode; }

  const Node& whole_;
  std::span<const int64_t> axes_;
  std::span<const int64_t> granules_;
  std::vector<std::vector<Window>> windows_;  // By operand.
  std::vector<TileScalar> tile_scalars_;      // By scalar.
  bool inout_windows_partition_ = true;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_WHOLE_CALL_H_
