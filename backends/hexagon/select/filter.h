// What the kernels of filters share: windows over rows, staging and requantisation.

#ifndef BACKENDS_HEXAGON_SELECT_FILTER_H_
#define BACKENDS_HEXAGON_SELECT_FILTER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "backends/hexagon/kernels/constants.h"
#include "backends/hexagon/select/estimate.h"
#include "core/ir/ir.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

// Whether the images are one pixel wide, and the filter too.
bool IsFlat(const tensor::Conv& conv);
// Whether each output takes one pixel of input, its own.
bool IsPointwise(const tensor::Conv& conv);

// All but the patch's own layout.
PatchConstants GeometryOf(const tensor::Conv& conv, bool flat);

// Of one run of pixels.
Estimate StagingOf(const PatchConstants& k, int64_t bytes);

// Each output's bias, less what its weights make of inputs that are all `zero`. For a 16-bit input,
// whose bias comes in later, it counts as 0.
std::vector<uint32_t> FoldedBiases(const tensor::Conv& conv, int32_t zero);

int32_t StoredShift(const tensor::Scale& scale);
Requantisation RequantisationOf(std::span<const tensor::Scale> scales,
                                const tensor::Output& finish);

// The input as [images, rows, bytes of a row], cut on axes 0 and 1.
ExternParam InputRowsParam(const tensor::Filter& filter);
// The output likewise.
ExternParam OutputRowsParam(const tensor::Filter& filter);
tensor::Tensor AsRows(const tensor::Tensor& image);

// Whether the kernels' 32-bit arithmetic covers the filter's strides, dilations and padding.
bool HasModestGeometry(const tensor::Filter& filter);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_FILTER_H_
