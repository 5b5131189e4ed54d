// Lays out a filter's constants as its kernel reads them: block after block of channels.

#ifndef BACKENDS_CPU_SELECT_LAYOUT_H_
#define BACKENDS_CPU_SELECT_LAYOUT_H_

#include <cstdint>
#include <string>

#include "backends/cpu/kernels/constants.h"
#include "backends/cpu/select/blocking.h"
#include "core/tensor/tensor.h"

namespace sluice::cpu {

// In a block: for each step, for each channel, the weights that meet one staged word.
std::string PackWeights(const tensor::Filter& op, const Blocking& blocking, int64_t lanes);

struct Table {
  std::string bytes;  // In a block: for each vector of channels, the vectors that Scaling lists.
  Finishing finishing;
};

// Weights that are not constant need an `input_offset` that cancels the zero point.
Table PackTable(const tensor::Filter& op, const FilterConstants& c, int64_t lanes);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_LAYOUT_H_
