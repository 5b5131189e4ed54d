// Elementwise operators that give bytes.

#ifndef BACKENDS_HEXAGON_SELECT_ELEMENTWISE_H_
#define BACKENDS_HEXAGON_SELECT_ELEMENTWISE_H_

#include "core/tensor/emitter.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

// Each returns false if no HVX kernel suits the operator.
bool EmitBinary(const tensor::Binary& op, tensor::Emitter& emitter);
bool EmitLookup(const tensor::Lookup& op, tensor::Emitter& emitter);
bool EmitQuantize(const tensor::Quantize& op, tensor::Emitter& emitter);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_ELEMENTWISE_H_
