// Replaces tensor ops by calls to the vector kernels, or to the portable ones where none suits.

#ifndef BACKENDS_CPU_SELECT_SELECT_H_
#define BACKENDS_CPU_SELECT_SELECT_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::cpu {

absl::Status Select(Module& module, PassContext& context);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_SELECT_H_
