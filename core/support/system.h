// Files and processes.

#ifndef CORE_SUPPORT_SYSTEM_H_
#define CORE_SUPPORT_SYSTEM_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sluice::os {

// Refuses more than 1 GiB.
absl::StatusOr<std::string> ReadFile(const std::string& path);
absl::Status WriteFile(const std::string& path, std::string_view bytes);

// The path of the first of `names` among the programs that the installation carries, or on
// the PATH. The error says which Debian package to install.
absl::StatusOr<std::string> FindTool(const std::vector<std::string>& names,
                                     std::string_view package);

struct ProcessOptions {
  std::string directory;  // Empty for the current one.
  int64_t timeout_seconds = 600;
};

struct ProcessResult {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  int signal = 0;
  std::string output;
  std::string errors;
};

// Runs the file `arguments[0]`, without a shell and with nothing to read. It
// is an error if it cannot start or outlasts the timeout, but not if it fails.
absl::StatusOr<ProcessResult> RunProcess(const std::vector<std::string>& arguments,
                                         const ProcessOptions& options = {});

// The same, but its failure is an error that quotes what it printed.
absl::Status RunTool(const std::vector<std::string>& arguments, const ProcessOptions& options = {});

}  // namespace sluice::os

#endif  // CORE_SUPPORT_SYSTEM_H_
