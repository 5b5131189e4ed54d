// Writes `stage` and `cluster` on every op of each loop that is worth pipelining, and a remark on
// every loop. Loads go ahead of their users, what they need goes with them, and the rest goes last.
//
//   copy %a[%i] -> %x         copy %a[%i] -> %x {stage = 0, cluster = 0}
//   call @f(%x, %y)     =>    call @f(%x, %y) {stage = 1, cluster = 1}
//   copy %y -> %c[%i]         copy %y -> %c[%i] {stage = 1, cluster = 1}

#ifndef PASSES_SCHEDULE_SCHEDULE_H_
#define PASSES_SCHEDULE_SCHEDULE_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

absl::Status ScheduleLoops(Module& module, PassContext& context);

}  // namespace sluice

#endif  // PASSES_SCHEDULE_SCHEDULE_H_
