// On a target with a device, an outermost nest of parallel loops is a grid, and each iteration runs
// on a block of threads. They all compute the same scalars and take the same path, and share the
// work of every other op. So two ops that conflict need a `barrier` between them.

#ifndef CORE_IR_GRID_H_
#define CORE_IR_GRID_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/ir/ir.h"

namespace sluice {

inline constexpr int64_t kDefaultBlockThreads = 128;

// Of an outermost parallel loop.
inline int64_t BlockThreads(const Op& grid) {
  return grid.attributes.Int(attr::kThreads).value_or(kDefaultBlockThreads);
}

// The loops that span the grid, from `grid` inwards. Each but the last holds only `let`s and then
// the next, whose bounds come from outside the grid. Any other parallel loop runs in turn, in one
// block.
std::vector<const Op*> GridLoops(const Op& grid);
// What one block runs.
const Region& BlockBody(const Op& grid);
Region& BlockBody(Op& grid);

// What each block of a planned grid takes of this pool.
int64_t FrameBytes(const Function& function, const Op& grid, std::string_view pool);

// How many elements the threads of a block divide among them: all of a buffer, or of one slot.
int64_t ElementsToDivide(const BufferType& type);

// A swizzle permutes the 16-byte pieces within each line of this many bytes.
inline constexpr int64_t kSwizzledLineBytes = 128;
inline bool IsSwizzle(int64_t bytes) { return bytes == 32 || bytes == 64 || bytes == 128; }
// Its pattern repeats after eight rows.
inline int64_t SwizzleAlign(int64_t swizzle) { return 8 * swizzle; }

}  // namespace sluice

#endif  // CORE_IR_GRID_H_
