#ifndef BACKENDS_CORTEX_M_SELECT_CONV_H_
#define BACKENDS_CORTEX_M_SELECT_CONV_H_

#include "backends/cortex_m/select/family.h"
#include "backends/portable/kernel_call.h"
#include "core/tensor/tensor.h"

namespace sluice::cortex_m {

// False, with nothing emitted, if the family's kernel does not suit the operator.
bool EmitConv(const tensor::Conv& op, Family family, portable::Destination to);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_SELECT_CONV_H_
