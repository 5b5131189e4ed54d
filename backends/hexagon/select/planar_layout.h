// Chooses how the planar kernel lays a layer over planes and registers, by estimating each way.

#ifndef BACKENDS_HEXAGON_SELECT_PLANAR_LAYOUT_H_
#define BACKENDS_HEXAGON_SELECT_PLANAR_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/hexagon/kernels/planar.h"
#include "backends/hexagon/select/estimate.h"
#include "backends/hexagon/select/streaming.h"
#include "core/pass/pass.h"
#include "core/tensor/tensor.h"

namespace sluice::hexagon {

struct PlanarLayout {
  PlanarConstants constants{};
  // Where each word starts in a row of the window, in bytes. Words may overlap.
  std::vector<int64_t> row_words;
  std::string controls;
  int64_t scratch_bytes = 0;
  Estimate work;
};

// `conv` has one group. If it is `flat`, its images are one pixel wide. Nothing if the kernel
// cannot run it, or does not beat `rival_cycles` by enough to pay for its room in the fast pool.
std::optional<PlanarLayout> ChoosePlanarLayout(const tensor::Conv& conv, bool flat,
                                               double rival_cycles, const PassContext& context,
                                               const Memory& memory);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_PLANAR_LAYOUT_H_
