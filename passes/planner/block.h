// Plans a program that copies nothing: its tensors and rings lie in one block, where results slide
// over the operands that they consume.

#ifndef PASSES_PLANNER_BLOCK_H_
#define PASSES_PLANNER_BLOCK_H_

#include <cstdint>
#include <optional>

#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::planner {

struct BlockGoal {
  bool least_memory = false;  // Otherwise the fewest cycles.
  int64_t capacity = 0;
};

// The function holds only calls, copies and fills on buffers that have no place. Returns the size
// of the block, or nothing if none fits, in which case the module and the remarks are as they were.
std::optional<int64_t> PlanBlock(Module& module, BlockGoal goal, PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_BLOCK_H_
