#ifndef BACKENDS_CORTEX_M_SELECT_DEPTHWISE_H_
#define BACKENDS_CORTEX_M_SELECT_DEPTHWISE_H_

#include "backends/cortex_m/select/family.h"
#include "backends/portable/kernel_call.h"
#include "core/tensor/tensor.h"

namespace sluice::cortex_m {

// False, with nothing emitted, if no kernel of the family suits the operator.
bool EmitDepthwise(const tensor::Depthwise& op, Family family, portable::Destination to);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_SELECT_DEPTHWISE_H_
