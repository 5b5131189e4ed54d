// Puts a `barrier` before each op of a block that could conflict with what another thread has not
// finished. It follows plan-memory, since buffers that share bytes conflict too. A loop's wait
// moves above the copies before it, so that one barrier serves both the slot that has come and the
// one that is reused:
//
//   copy.async q0 %a[%i + 2] -> %x[%next]        wait q0, 1
//   commit q0                                    barrier
//   wait q0, 2                              =>   copy.async q0 %a[%i + 2] -> %x[%next]
//   call @f(%x[%now])                            commit q0
//                                                call @f(%x[%now])
//
// It marks each grid with attr::kHasBarriers, and leaves one alone that has that mark.

#ifndef PASSES_PIPELINE_INSERT_BARRIERS_H_
#define PASSES_PIPELINE_INSERT_BARRIERS_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

absl::Status InsertBarriers(Module& module, PassContext& context);

}  // namespace sluice

#endif  // PASSES_PIPELINE_INSERT_BARRIERS_H_
