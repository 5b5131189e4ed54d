// The runner's side of a guest's printf.

#ifndef BACKENDS_SIM_PRINTED_H_
#define BACKENDS_SIM_PRINTED_H_

#include <vector>

#include "backends/sim/symbols.h"
#include "backends/sim/timeline.h"
#include "backends/sim/work_files.h"

namespace sluice::sim {

// Empty if the program does not print.
CodeRange FindPrintf(const std::vector<Symbol>& symbols);

// Writes what the guest has printed to standard output.
void ShowPrinted(const WorkFiles& files);

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_PRINTED_H_
