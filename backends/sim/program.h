// A linked program, to say where in it a run failed.

#ifndef BACKENDS_SIM_PROGRAM_H_
#define BACKENDS_SIM_PROGRAM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "backends/sim/symbols.h"

namespace sluice::sim {

struct Program {
  std::string path;
  std::vector<Symbol> symbols;
};

// It has no symbols if the file cannot be read.
Program ReadProgram(const std::string& path);

// " in f, at k.c:3" for the instruction at `pc`, then ", called from g, at k.c:9" for each function
// that it was inlined into. Without line tables or llvm-symbolizer, " in f" for its symbol, or "".
std::string Where(const Program& program, uint64_t pc);

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_PROGRAM_H_
