// Puts a `wait` before each op that could touch the bytes of a running copy, with the largest count
// that is safe. Ending a buffer counts as writing it, and nothing may run at return. It serves only
// copies marked attr::kAutoWait, and takes the mark off.
//
//   copy.async q0 %a[1] -> %x[1] {auto_wait = 1}        copy.async q0 %a[1] -> %x[1]
//   commit q0                                      =>   commit q0
//   call @f(%x[0])                                      wait q0, 1
//                                                       call @f(%x[0])

#ifndef PASSES_PIPELINE_INSERT_WAITS_H_
#define PASSES_PIPELINE_INSERT_WAITS_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

absl::Status InsertWaits(Module& module, PassContext& context);

}  // namespace sluice

#endif  // PASSES_PIPELINE_INSERT_WAITS_H_
