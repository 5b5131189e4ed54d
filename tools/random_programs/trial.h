// Puts one random program through the passes, the checker and the interpreter.

#ifndef TOOLS_RANDOM_PROGRAMS_TRIAL_H_
#define TOOLS_RANDOM_PROGRAMS_TRIAL_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "tools/random_programs/mutate.h"

namespace sluice::random_programs {

struct Tally {
  struct Mutants {
    int64_t rejected = 0;       // For a hazard.
    int64_t colliding = 0;      // Of those, with iterations that the interpreter sees collide.
    int64_t unlike_source = 0;  // Rejected by the proof against the source.
    int64_t harmless = 0;       // Accepted, and computes what the original does.
    int64_t different = 0;      // Another program, whose values cannot be followed.
  };

  int64_t programs = 0;
  int64_t sized_at_run_time = 0;
  int64_t randomly_scheduled = 0;
  int64_t parallel = 0;   // With such a loop.
  int64_t pipelined = 0;  // Into two or more stages, with async copies.
  int64_t proved = 0;     // Against its source, with the sizes of each run.
  std::array<Mutants, kMutationNames.size()> mutants;

  std::string ToString() const;
};

// The compiled program must pass the checker and the proof against its source, and give the
// sequential result whenever its copies finish and its iterations run. With `mutate`, the checker
// must also reject each mutant in which the interpreter can show a hazard or a collision, and no
// mutant with another result may be proved. The error holds the seed and a reduced program.
absl::Status TrySeed(uint64_t seed, bool mutate, Tally& tally);

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_TRIAL_H_
