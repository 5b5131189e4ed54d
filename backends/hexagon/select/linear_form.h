// A quantised sum is nearly a linear function of its operands, which takes a fifth of the packets
// of the exact arithmetic. This finds such a function and tries it on every pair of bytes.

#ifndef BACKENDS_HEXAGON_SELECT_LINEAR_FORM_H_
#define BACKENDS_HEXAGON_SELECT_LINEAR_FORM_H_

#include <optional>

#include "backends/hexagon/kernels/elementwise.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

// `op` adds or subtracts. With its exceptions and the clamp, the form is exact.
std::optional<LinearForm> FindLinearForm(const tensor::Binary& op);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_LINEAR_FORM_H_
