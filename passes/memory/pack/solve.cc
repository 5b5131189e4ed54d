#include "passes/memory/pack/solve.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/ir/status_macros.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/sections.h"
#include "passes/memory/pack/validate.h"

namespace sluice::pack {

absl::Status CheckPins(const Problem& problem) {
  Problem pinned;
  std::vector<int64_t> pins;
  for (const Buffer& buffer : problem) {
    if (!buffer.pin) continue;
    pinned.push_back(buffer);
    pins.push_back(*buffer.pin);
  }
  const absl::Status status = Validate(pinned, pins);
  if (status.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the pinned ", status.message()));
}

absl::StatusOr<Packing> Solve(const Problem& problem, std::string_view name,
                              const Algorithm& algorithm, const Goal& goal) {
  SLUICE_RETURN_IF_ERROR(CheckProblem(problem));
  SLUICE_RETURN_IF_ERROR(CheckPins(problem));
  if (problem.empty()) return Packing{};

  const auto blame = [&](const auto&... parts) {
    return absl::InvalidArgumentError(
        absl::StrCat("the packing algorithm '", std::string(name), "' ", parts...));
  };
  Solution solution = algorithm(problem, goal);
  if (solution.offsets.empty()) return blame("failed");
  if (const absl::Status status = Validate(problem, solution.offsets); !status.ok()) {
    return blame("gave an invalid packing: ", status.message());
  }
  const int64_t height = Height(problem, solution.offsets);
  if (solution.lower_bound > height) return blame("gave a lower bound above its own packing");
  return Packing{std::move(solution.offsets), height,
                 std::max(solution.lower_bound, Sections(problem).LowerBound())};
}

}  // namespace sluice::pack
