// Puts one random program for a GPU through the passes and the checker, and deletes each of its
// waits and barriers in turn.

#ifndef TOOLS_RANDOM_PROGRAMS_GRID_TRIAL_H_
#define TOOLS_RANDOM_PROGRAMS_GRID_TRIAL_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace sluice::random_programs {

struct GridTally {
  struct Deletions {
    int64_t rejected = 0;
    int64_t accepted = 0;
    int64_t accepted_and_reached = 0;  // Deleting any other cannot change the result.
    int64_t rejected_and_run = 0;      // A sample, which shows whether the emulator would notice.
    int64_t seen_to_differ = 0;        // Of those.
  };

  int64_t programs = 0;
  int64_t pipelined = 0;
  int64_t sized_at_run_time = 0;
  Deletions waits;
  Deletions barriers;

  std::string ToString() const;
};

// The paths with which programs are run on the emulated GPU.
struct Emulator {
  // From $SLUICE and $GRID_KERNELS.
  static std::optional<Emulator> FromEnvironment();

  std::string tool;
  std::string kernels;
};

// The checker must accept the program, and accept a deletion only if it does so with constant sizes
// too. With `emulator`, the program and each accepted deletion must give the interpreter's result
// there.
absl::Status TryGridSeed(uint64_t seed, const std::optional<Emulator>& emulator, GridTally& tally);

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_GRID_TRIAL_H_
