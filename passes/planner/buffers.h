// What the tiler knows of the buffers that the function's top level defines.

#ifndef PASSES_PLANNER_BUFFERS_H_
#define PASSES_PLANNER_BUFFERS_H_

#include <cstdint>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/pass/pass.h"
#include "core/target/target.h"

namespace sluice::planner {

struct Buffer {
  enum class Kind : uint8_t { kOther, kParam, kConstant, kAlloc };
  Kind kind = Kind::kOther;
  // Positions among the top-level ops. A buffer that nothing uses has first_use = -1.
  int64_t definition = -1;
  int64_t first_use = -1;
  int64_t last_use = -1;
  std::vector<int> users;   // The graph's nodes, in order.
  int64_t size = 0;         // 0 if it is known only at run time.
  int64_t align = 1;        // That suits its kernels, and any pool.
  int64_t fast_bytes = 0;   // Its size, rounded up to the fast pool's alignment.
  double runs = 0;          // Of the most frequent call that takes it; above 1 in a time loop.
  bool is_filled = false;   // A `fill` writes it, which is slow in the fast pool.
  bool is_input = false;    // It is live from the start.
  bool is_output = false;   // It is live to the end.
  bool in_block = false;    // It takes room in the block of tensors that overlay each other.
  bool pinned = false;      // The program says where it goes, so it stays whole.
  bool movable = false;     // The tiler places its `alloc` and its `free`.
  bool scratch = false;     // A call takes it as that.
  bool per_task = false;    // It is only scratch, and can be given a row for each task.
  bool may_reside = false;  // The tiler chooses between the fast pool and the main one.
  bool resident = false;    // It is in the fast pool.
  bool cached = false;      // Otherwise the core writes it in place, so that the cache holds it.

  // A constant or an input resides as a copy, which is made before its first use.
  bool ResidesAsCopy() const { return may_reside && kind != Kind::kAlloc; }
  bool IsStaged() const { return ResidesAsCopy() && resident; }
};

// Indexed by ValueId. Those that may reside do not yet.
std::vector<Buffer> SurveyBuffers(const Module& module, const Target& target);

bool AllowsPool(const ExternParam& param, const Pool& pool);

// Whether a parameter shares the pools with other buffers. State never does.
bool IsPooled(const Param& param, const Goals& goals);

// A buffer of the caller's has no slack, and no more alignment than its type promises.
bool CallersMemorySuits(const BufferType& type, const PlacementNeeds& needs);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_BUFFERS_H_
