// A signal is an image one row high or one pixel wide. The bytes are the same either way, so a
// layer can be transposed to suit its kernel.

#ifndef BACKENDS_HEXAGON_SELECT_SIGNALS_H_
#define BACKENDS_HEXAGON_SELECT_SIGNALS_H_

#include <optional>
#include <string>

#include "core/pass/pass.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

// A layer one row high becomes a flat one, which can be cut along its length. Rows of the filter
// that meet only padding add nothing, so `weights` gets the one that is left.
std::optional<tensor::Conv> TransposedToColumn(tensor::Conv conv, std::string& weights);

// These kernels fill a vector from one row, so a layer one pixel wide with few channels is better
// as one row. That cannot be cut, so it must fit the fast pool.
std::optional<tensor::Depthwise> TransposedToRow(tensor::Depthwise op, const PassContext& context);
std::optional<tensor::Pool> TransposedToRow(tensor::Pool op, const PassContext& context);
std::optional<tensor::Resize> TransposedToRow(tensor::Resize op, const PassContext& context);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_SIGNALS_H_
