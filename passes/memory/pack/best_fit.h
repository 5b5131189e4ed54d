// Fills the pool from the bottom up: takes the lowest valley of the skyline, and puts in it the
// first buffer whose life lies within it. A valley that suits none is raised to its lower side.
//
//   aaaaaa....bb    Of buffers that live during [4, 8), [6, 9) and [7, 10), in that order, the
//   aaaaaa....bb    valley [6, 10) takes the second. What is left of it, [9, 10), is then wasted.
//
// Unlike first fit it never looks under the skyline, so its time hardly depends on how many buffers
// are live together. In return, it puts nothing in the gaps of a buffer that is not pinned.

#ifndef PASSES_MEMORY_PACK_BEST_FIT_H_
#define PASSES_MEMORY_PACK_BEST_FIT_H_

#include <cstdint>
#include <vector>

#include "passes/memory/pack/sections.h"

namespace sluice::pack {

// Returns the offsets. The work done is taken off `steps`, which may go below zero.
std::vector<int64_t> BestFit(const Sections& sections, const std::vector<int>& order,
                             int64_t& steps);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_BEST_FIT_H_
