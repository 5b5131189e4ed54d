// A straight-line program, as the steps that it takes and the tensors that they touch.

#ifndef PASSES_MEMORY_SHRINK_STEPS_H_
#define PASSES_MEMORY_SHRINK_STEPS_H_

#include <cstdint>
#include <vector>

#include "core/ir/ir.h"

namespace sluice::memory {

// A buffer that takes room in the workspace.
struct Tensor {
  ValueId value = -1;
  int64_t bytes = 0;
  int64_t align = 1;
  bool is_input = false;   // Live from the start.
  bool is_output = false;  // Live to the end.
  std::vector<int> users;  // Steps, in the program's order.
};

// A call runs once for each band: a box of `size` points on each of these axes, outermost first.
struct Cut {
  int axis = 0;
  int64_t size = 1;
};

// Where a step's result may lie over one of its operands, if this is the operand's last use.
// Distances are the result's offset less the operand's.
struct Overlay {
  int operand = 0;
  bool in_place = false;       // At distance 0, with the call as it is.
  int64_t forward_most = 0;    // At this or less, with the bands in rising order.
  int64_t backward_least = 0;  // At this or more, in falling order.
};

struct Step {
  const Op* op = nullptr;
  std::vector<int> tensors;  // Each once.
  std::vector<int> after;    // The steps that must come first.
  int result = -1;           // The tensor that this step is the first to write, if it has overlays.
  std::vector<Overlay> overlays;
  std::vector<Cut> cuts;
};

struct Program {
  std::vector<Tensor> tensors;
  std::vector<Step> steps;
};

// The most bytes that a step's result can share with an operand.
int64_t SharedBytes(const Program& program, const Step& step, const Overlay& overlay);

// Whether `op` is a step, rather than the start or end of a buffer.
bool IsStep(const Op& op);

// The body holds only steps without regions, and allocs, frees and constants. Tensors start on
// multiples of `align`. The result has no overlays yet, and points into `module`.
Program ReadProgram(const Module& module, bool io_in_pools, int64_t align);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_SHRINK_STEPS_H_
