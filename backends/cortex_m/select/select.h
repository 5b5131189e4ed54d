// Replaces tensor ops by calls to the kernels for the DSP extension or for Helium, with their
// weights repacked. An operator that has none, and every operator on a core that has neither, gets
// the portable kernel.
//
//   tensor.conv(in %x, in %w, in %b, out %y)
//   =>  call @staged_conv(%x, %weights, %table, %y, %staged, 0, 0) {axes = ...}

#ifndef BACKENDS_CORTEX_M_SELECT_SELECT_H_
#define BACKENDS_CORTEX_M_SELECT_SELECT_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::cortex_m {

absl::Status Select(Module& module, PassContext& context);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_SELECT_SELECT_H_
