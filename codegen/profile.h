// Where a library that was compiled with --profile tells the application of a new layer.

#ifndef CODEGEN_PROFILE_H_
#define CODEGEN_PROFILE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/ir/ir.h"

namespace sluice {

// The layer that starts just before each of these ops, unless it is running already.
//
// A layer starts as soon as the last kernel before its own has ended, so that a wait for a copy
// counts towards the kernel that it holds up, as in the simulators.
//
//   call @conv {layer = 0}
//   call @dma_wait            <- layer 1 starts
//   for { call @add {layer = 1} }
//
// None starts in a task, so a loop that forks counts towards its first layer.
using LayerStarts = std::map<const Op*, int32_t>;
LayerStarts FindLayerStarts(const Module& module);

struct ProfiledLayer {
  std::string name;     // Without the number that leads a model's.
  bool starts = false;  // It does not if it was fused away, or only follows another in tasks.
};
// Indexed as Module::layers. A module without any is one layer, named as its function.
std::vector<ProfiledLayer> ProfiledLayers(const Module& module);

}  // namespace sluice

#endif  // CODEGEN_PROFILE_H_
