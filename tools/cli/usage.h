// Errors in the command line itself, which end with status 2.

#ifndef TOOLS_CLI_USAGE_H_
#define TOOLS_CLI_USAGE_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"

namespace sluice::cli {

inline constexpr char kUsagePayload[] = "sluice/usage";

inline absl::Status UsageError(absl::Status error) {
  error.SetPayload(kUsagePayload, absl::Cord());
  return error;
}

inline absl::Status UsageError(const std::string& text) {
  return UsageError(absl::InvalidArgumentError(text));
}

inline bool IsUsageError(const absl::Status& status) {
  return status.GetPayload(kUsagePayload).has_value();
}

// For the lookup of a name that the user typed.
inline absl::Status UnknownIsUsage(const absl::Status& status) {
  return absl::IsNotFound(status) ? UsageError(status) : status;
}

}  // namespace sluice::cli

#endif  // TOOLS_CLI_USAGE_H_
