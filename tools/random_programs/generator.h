// Writes random sequential programs that are valid by construction: nests of loops over tiles, with
// aliasing views, indirect loads, carried values and conditionals.

#ifndef TOOLS_RANDOM_PROGRAMS_GENERATOR_H_
#define TOOLS_RANDOM_PROGRAMS_GENERATOR_H_

#include <cstdint>
#include <string>
#include <vector>

namespace sluice::random_programs {

struct Flavor {
  int64_t row_bytes = 8;  // A power of two, at least 4.
  std::string middle_pool = "l2";
};

struct Program {
  std::string text;
  // Values for its scalar parameters, %n and %m, if it has them: one list for each run.
  std::vector<std::vector<int64_t>> runs;
};

Program Generate(uint64_t seed, const Flavor& flavor = {});

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_GENERATOR_H_
