// Reads what a board printed of its layers' times: the file of --measured.

#ifndef TOOLS_CLI_MEASURED_H_
#define TOOLS_CLI_MEASURED_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "codegen/profile.h"

namespace sluice::cli {

// The cycles of each of `layers`, from the lines "layer NUMBER [NAME] CYCLES" in a console's log.
absl::StatusOr<std::vector<int64_t>> ReadMeasured(const std::string& path,
                                                  std::span<const ProfiledLayer> layers);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_MEASURED_H_
