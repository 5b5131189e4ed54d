// Concatenation and padding, of any element type.

#ifndef BACKENDS_HEXAGON_SELECT_JOIN_H_
#define BACKENDS_HEXAGON_SELECT_JOIN_H_

#include "core/tensor/emitter.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

bool EmitConcat(const tensor::Concat& op, tensor::Emitter& emitter);
bool EmitPad(const tensor::Pad& op, tensor::Emitter& emitter);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_JOIN_H_
