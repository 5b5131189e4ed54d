// How a kernel's work can be cut into tiles.
//
// A select pass leaves one call for each operator, on whole tensors. The call's work is a box of
// points along some axes, outermost first (batch, output rows, blocks of channels), and its extern
// says which part of each operand a smaller box needs. Windowed dimensions are `?` in the extern.
//
//   extern @pool(in i8[?, 64] {window0 = [0, 2, 3, 1, 1]},
//                out i8[?, 32] {window0 = [0, 1, 1, 0, 1]},
//                index {tile_start = 0}) {granules = [1], cycles = 30}
//   call @pool(%x, %y, 0) {axes = [16], cycles = 4000}
//
// The extern's `cycles` is then the fixed cost of a call, and the call's the cost of all the work.
// Distinct tiles write distinct bytes, and a scratch operand is the same for every tile.

#ifndef CORE_IR_TILING_H_
#define CORE_IR_TILING_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/ir/ir.h"

namespace sluice {
namespace attr {

// On a call: the extent of each axis. A call without it cannot be cut.
inline constexpr std::string_view kAxes = "axes";
// On its extern: tiles start on multiples of these, one for each axis. Absent means all 1.
inline constexpr std::string_view kGranules = "granules";
// On a scalar parameter: it receives the first point, or the number of points, of the tile on this
// axis.
inline constexpr std::string_view kTileStart = "tile_start";
inline constexpr std::string_view kTileCount = "tile_count";

}  // namespace attr

// Point p of `axis` needs the indices i of dimension `dimension` with
//   p * step - pad <= i * divisor + r < p * step - pad + span, for some 0 <= r < divisor,
// as far as they exist. So a tile that starts at p is given a view that starts at
// max(0, floor((p * step - pad) / divisor)). A dimension without a window is passed whole.
struct Window {
  int64_t dimension = 0;
  int64_t axis = 0;
  int64_t step = 1;
  int64_t span = 1;
  int64_t pad = 0;
  int64_t divisor = 1;  // Above 1 for operators that enlarge.
};

// Stored as the attribute window<dimension> = [axis, step, span, pad, divisor].
void SetWindow(ExternParam& param, const Window& window);
std::vector<Window> WindowsOf(const ExternParam& param);

// A run of points on one axis.
struct TileRange {
  Expr start;
  Expr count;
};

// What `range`, on an axis of `points` points, needs of a dimension of `extent` indices.
Subscript WindowSubscript(const Window& window, const TileRange& range, int64_t extent,
                          int64_t points);
// The most indices that `count` points can need.
int64_t MaxWindowExtent(const Window& window, int64_t count, int64_t extent);

// `call` cut down to one range on each axis: its views are windows of the whole ones, its tile
// scalars are set, and it has no attr::kAxes. Its attr::kCycles is left for the caller to set.
Op CallOnTile(const Module& module, const Op& call, const std::vector<TileRange>& ranges);

}  // namespace sluice

#endif  // CORE_IR_TILING_H_
