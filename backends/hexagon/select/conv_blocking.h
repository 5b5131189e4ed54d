// Chooses how the convolution kernel lays a layer over lanes and registers, by estimating each way.

#ifndef BACKENDS_HEXAGON_SELECT_CONV_BLOCKING_H_
#define BACKENDS_HEXAGON_SELECT_CONV_BLOCKING_H_

#include <cstdint>
#include <limits>

#include "backends/hexagon/kernels/conv.h"
#include "backends/hexagon/select/estimate.h"
#include "backends/hexagon/select/streaming.h"
#include "core/pass/pass.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

struct ConvBlocking {
  ConvConstants constants{};
  int64_t chunks = 0;
  int64_t scratch_bytes = 0;
  Estimate work;
  double cycles = 0;                                      // Its SharedCycles and CapacityPenalty.
  double cost = std::numeric_limits<double>::infinity();  // Its LayerCost.
};

// `conv` has one group. If its weights are not constant, the blocks suit hvx_pack.
ConvBlocking ChooseBlocking(const tensor::Conv& conv, const PassContext& context,
                            const Memory& memory);

// A pointwise layer as several calls, which each add `constants.channels` input channels to 32-bit
// sums. The last starts early enough to be as long as the others.
struct ConvParts {
  int64_t count = 0;
  ConvBlocking blocking;  // Of each, but for the cost, which is that of all.
};

// `conv` is pointwise, on one image that is one pixel wide.
ConvParts ChooseParts(const tensor::Conv& conv, const PassContext& context, const Memory& memory);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_CONV_BLOCKING_H_
