// Which of the instruction sets the machine that Sluice runs on has.

#ifndef BACKENDS_CPU_RUN_THIS_MACHINE_H_
#define BACKENDS_CPU_RUN_THIS_MACHINE_H_

#include <string>

#include "backends/cpu/select/family.h"

namespace sluice::cpu {

bool RunsHere(const Family& family);

// The description of the target `native`.
std::string NativeDescription();

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_RUN_THIS_MACHINE_H_
