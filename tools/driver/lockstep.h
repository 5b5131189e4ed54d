// Makes the threads of each block finish every op before they start the next, whatever waits and
// barriers the program has. `run` compares a grid with this form, so it shares nothing with
// insert-barriers.

#ifndef TOOLS_DRIVER_LOCKSTEP_H_
#define TOOLS_DRIVER_LOCKSTEP_H_

#include "core/ir/ir.h"

namespace sluice {

void RunInLockstep(Function& function);

}  // namespace sluice

#endif  // TOOLS_DRIVER_LOCKSTEP_H_
