// The buffers of a program: when each is live, and what is done to it.

#ifndef PASSES_MEMORY_PLAN_ALLOCATIONS_H_
#define PASSES_MEMORY_PLAN_ALLOCATIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/ops.h"

namespace sluice::memory {

// One view of a buffer in one op.
struct Use {
  const Op* op = nullptr;
  int view = 0;
  const ExternParam* param = nullptr;  // If the op is a call.
  double runs = 1;                     // How often the op is thought to run.
};

// A buffer that needs a place.
struct Allocation {
  ValueId value = -1;
  Attributes* attributes = nullptr;  // Of its op or parameter.
  Location location;
  bool is_param = false;
  const Op* parallel_loop =
      nullptr;  // The outermost parallel loop around an `alloc`, if there is one.
  std::optional<std::string_view> contents;  // Of a constant.
  int64_t bytes = 0;
  PlacementNeeds needs;
  // Live on [from, to), counting ops in the order of Walk.
  int64_t from = 0;
  int64_t to = 0;
  std::vector<Use> uses;
};

// Every `alloc` and `constant`, and the parameters that live in a pool: those with an offset, and
// with `io_in_pools` all of a static size. The result points into `module`.
std::vector<Allocation> CollectAllocations(Module& module, bool io_in_pools);

// For messages: "%x", with the tensor's name if it has one.
std::string Label(const Function& function, const Allocation& allocation);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_ALLOCATIONS_H_
