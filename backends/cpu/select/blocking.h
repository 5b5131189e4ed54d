// Chooses how the filter kernel walks a layer: its register block, and its patch.

#ifndef BACKENDS_CPU_SELECT_BLOCKING_H_
#define BACKENDS_CPU_SELECT_BLOCKING_H_

#include <cstdint>
#include <optional>

#include "backends/cpu/kernels/constants.h"
#include "backends/cpu/select/family.h"
#include "core/tensor/tensor.h"

namespace sluice::cpu {

struct Blocking {
  FilterConstants constants;  // Without `finishing`, which comes with the table.
  // The steps are rows, words and then taps. If not, they are rows, runs and then words, where a
  // run is one tap, or a whole row's if they are neighbours.
  bool taps_are_innermost;
  int64_t staged_bytes;
  int64_t weight_bytes;  // Packed.
  int64_t cycles;        // For the whole layer.

  int64_t Steps() const;
};

// A depthwise layer has no multiplier. With `saves_memory`, a patch is one register block. There is
// none for 16-bit inputs, past a buffer's limit, or if taps lie so far apart that staging would
// take longer than the portable kernel.
std::optional<Blocking> ChooseBlocking(const tensor::Filter& op, bool is_depthwise,
                                       const Family& family, bool saves_memory);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_BLOCKING_H_
