// Runs a packing algorithm, ours or a plugin's, without trusting it.

#ifndef PASSES_MEMORY_PACK_SOLVE_H_
#define PASSES_MEMORY_PACK_SOLVE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/pass/packing.h"

namespace sluice::pack {

inline constexpr std::string_view kDefaultAlgorithm = "search";

struct Packing {
  std::vector<int64_t> offsets;
  int64_t height = 0;
  int64_t lower_bound = 0;  // No packing is lower.
};

// Names two pinned buffers that overlap, if any do.
absl::Status CheckPins(const Problem& problem);

// Checks the problem, and validates what the algorithm called `name` makes of it. The packing may
// be higher than the goal's capacity.
absl::StatusOr<Packing> Solve(const Problem& problem, std::string_view name,
                              const Algorithm& algorithm, const Goal& goal);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_SOLVE_H_
