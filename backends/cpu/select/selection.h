// What each Emit takes. One returns false, having emitted nothing, if no kernel suits its operator.

#ifndef BACKENDS_CPU_SELECT_SELECTION_H_
#define BACKENDS_CPU_SELECT_SELECTION_H_

#include "backends/cpu/select/family.h"
#include "backends/portable/kernel_call.h"

namespace sluice::cpu {

struct Selection {
  const Family& family;
  bool saves_memory;
  portable::Destination to;  // It names the family's kernels.

  // For a kernel of the family's that takes the operands of a portable one, and its scalar
  // estimate.
  portable::Destination ForPortableDeclaration() const {
    return {to.emitter, to.pools, to.family, family.lanes};
  }
  // The portable kernels. The core does several instructions a cycle, and LLVM vectorises some.
  portable::Destination ForPortableKernels() const {
    return {.emitter = to.emitter, .pools = to.pools, .speedup = 3};
  }
};

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_SELECTION_H_
