// The calls for convolutions, depthwise layers and matrix products, which share one kernel.

#ifndef BACKENDS_CPU_SELECT_FILTERS_H_
#define BACKENDS_CPU_SELECT_FILTERS_H_

#include "backends/cpu/select/selection.h"
#include "core/tensor/tensor.h"

namespace sluice::cpu {

bool Emit(const tensor::Conv& op, const Selection& selection);
bool Emit(const tensor::Depthwise& op, const Selection& selection);
bool Emit(const tensor::MatMul& op, const Selection& selection);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_FILTERS_H_
