// Packs the buffers of a parallel loop's body into a frame, of which each task gets one.
//
//   parallel %i = 0 to %n {tasks = 4} {        %frames = alloc i8[4, 256] vtcm slots
//     %x = alloc i8[128] vtcm                  parallel %i = 0 to %n frames(%frames) {tasks = 4} {
//     %y = alloc i8[128] vtcm            =>      %x = alloc i8[128] vtcm {offset = 0}
//   }                                            %y = alloc i8[128] vtcm {offset = 128}
//                                              }
//                                              free %frames
//
// Tasks are at different points of the body, so two buffers can share bytes only in this way.

#ifndef PASSES_MEMORY_PLAN_FRAMES_H_
#define PASSES_MEMORY_PLAN_FRAMES_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/memory/plan/pool_plan.h"

namespace sluice::memory {

// The loops have their tasks. The frames are left without offsets, like any other buffer.
absl::Status PlanFrames(Module& module, const PassContext& context, const Packer& packer);

}  // namespace sluice::memory

#endif  // PASSES_MEMORY_PLAN_FRAMES_H_
