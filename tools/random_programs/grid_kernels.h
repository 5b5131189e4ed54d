// The kernels of grid_kernels.cu on one thread, for the interpreter.

#ifndef TOOLS_RANDOM_PROGRAMS_GRID_KERNELS_H_
#define TOOLS_RANDOM_PROGRAMS_GRID_KERNELS_H_

#include "core/interp/interpreter.h"
#include "core/ir/ir.h"

namespace sluice::random_programs {

Kernel GridKernel(const Extern& callee);

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_GRID_KERNELS_H_
