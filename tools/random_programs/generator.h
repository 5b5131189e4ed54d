// Writes random unpipelined programs that are valid by construction: nests of loops over tiles,
// with aliasing views, indirect loads, carried values, conditionals and parallel loops.

#ifndef TOOLS_RANDOM_PROGRAMS_GENERATOR_H_
#define TOOLS_RANDOM_PROGRAMS_GENERATOR_H_

#include <cstdint>
#include <string>
#include <vector>

namespace sluice::random_programs {

struct Flavor {
  int64_t row_bytes = 8;  // A power of two, at least 4.
  std::string middle_pool = "l2";
  bool may_abort = true;  // Otherwise no `abort_if` is ever taken.
  // For a GPU: all work is in grids, the pools are shared and global, and some tiles are swizzled.
  bool has_grids = false;
};

struct Program {
  std::string text;
  // Values for its scalar parameters, %n and %m, if it has them: one list for each run.
  std::vector<std::vector<int64_t>> runs;
  int64_t threads = 1;  // To compile it for.
};

Program Generate(uint64_t seed, const Flavor& flavor = {});

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_GENERATOR_H_
