#ifndef BACKENDS_HEXAGON_SELECT_DEPTHWISE_H_
#define BACKENDS_HEXAGON_SELECT_DEPTHWISE_H_

#include "core/tensor/emitter.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

// Returns false, having emitted nothing, if the depthwise kernel does not suit.
bool EmitDepthwise(const tensor::Depthwise& depthwise, tensor::Emitter& emitter);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_DEPTHWISE_H_
