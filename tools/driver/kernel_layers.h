// Profiles and reports count by layer. This gives layers to a program that names none.

#ifndef TOOLS_DRIVER_KERNEL_LAYERS_H_
#define TOOLS_DRIVER_KERNEL_LAYERS_H_

#include "tools/driver/lower.h"

namespace sluice {

// Makes a layer of each extern that the planned program calls, in the order of their declarations.
// As it follows the passes, it changes no plan.
void AddKernelLayers(Lowered& lowered);

}  // namespace sluice

#endif  // TOOLS_DRIVER_KERNEL_LAYERS_H_
