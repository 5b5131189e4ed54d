// Expands each loop that has a schedule, whoever wrote it, and reads nothing else. An illegal
// schedule is an error. It adds no waits: insert-waits does.
//
//   for %i = 0 to 8 {                      %x = alloc i8[2, 4096] vtcm slots
//     %x = alloc i8[4096] vtcm             copy.async q0 %a[0] -> %x[0]
//     copy %a[%i] -> %x {stage = 0}   =>   commit q0
//     call @f(%x) {stage = 1}              for %i = 0 to 7 {
//   }                                        copy.async q0 %a[%i + 1] -> %x[(%i + 1) mod 2]
//                                            commit q0
//                                            call @f(%x[%i mod 2])
//                                          }
//                                          call @f(%x[1])

#ifndef PASSES_PIPELINE_PIPELINE_H_
#define PASSES_PIPELINE_PIPELINE_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

absl::Status PipelineLoops(Module& module, PassContext& context);

}  // namespace sluice

#endif  // PASSES_PIPELINE_PIPELINE_H_
