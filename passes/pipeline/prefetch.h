// Overlaps the copies of straight-line code with the work around them. A load, or the prologue of a
// pipelined loop, starts just early enough to be hidden, as far as hazards and the pools allow. A
// store's source is freed after later work, so that the store runs beside that work.
//
//   call @f(%x, %y)                   %w = alloc i8[4096] vtcm
//   %w = alloc i8[4096] vtcm          copy.async q0 %weights -> %w
//   copy %weights -> %w         =>    commit q0
//   call @g(%y, %w, %z)               call @f(%x, %y)
//                                     call @g(%y, %w, %z)
//
// The body of a parallel loop is treated like the function's. A load that would pass such a loop is
// made by one of its tasks.

#ifndef PASSES_PIPELINE_PREFETCH_H_
#define PASSES_PIPELINE_PREFETCH_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

absl::Status Prefetch(Module& module, PassContext& context);

}  // namespace sluice

#endif  // PASSES_PIPELINE_PREFETCH_H_
