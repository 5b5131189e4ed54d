// Unrolls a step plan into a prologue, a steady loop and an epilogue.

#ifndef PASSES_PIPELINE_EXPAND_H_
#define PASSES_PIPELINE_EXPAND_H_

#include <cstdint>
#include <vector>

#include "core/ir/ir.h"
#include "passes/pipeline/step_plan.h"

namespace sluice {

// An op that takes the place of a loop, and where it came from.
struct ExpandedOp {
  enum class Part : uint8_t { kPrologue, kSteady, kEpilogue };
  Op op;
  Part part = Part::kSteady;
  // In a prologue or an epilogue: step * items + item. One loop's epilogue and the next prologue,
  // merged by this, run in the order of the steady loop.
  int64_t order = 0;
};

// `loop` counts from 0 in steps of 1, and only its bound, index and results are read.
std::vector<ExpandedOp> Expand(const Op& loop, const StepPlan& plan, Function& function);

}  // namespace sluice

#endif  // PASSES_PIPELINE_EXPAND_H_
