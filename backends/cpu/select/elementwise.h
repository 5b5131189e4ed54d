// The calls for arithmetic on elements and rows. Most of it becomes a formula.

#ifndef BACKENDS_CPU_SELECT_ELEMENTWISE_H_
#define BACKENDS_CPU_SELECT_ELEMENTWISE_H_

#include "backends/cpu/select/selection.h"
#include "core/tensor/tensor.h"

namespace sluice::cpu {

bool Emit(const tensor::Formula& op, const Selection& selection);
bool Emit(const tensor::Binary& op, const Selection& selection);
bool Emit(const tensor::Lookup& op, const Selection& selection);
bool Emit(const tensor::Quantize& op, const Selection& selection);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_ELEMENTWISE_H_
