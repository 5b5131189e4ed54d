// What `compile` and `run` share: from the flags to a job, and what is printed of its build.

#ifndef TOOLS_CLI_JOB_H_
#define TOOLS_CLI_JOB_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/pass/registry.h"
#include "tools/cli/arguments.h"
#include "tools/driver/build.h"

namespace sluice::cli {

// It prints the input's warnings.
absl::StatusOr<Job> ReadJob(const Arguments& arguments, const Registry& registry);

// Prints the warnings, and the remarks and timings that `arguments` asks for, after an error too.
// The summary is left for the caller to print.
absl::StatusOr<Product> BuildAndPrintRecords(const Job& job, const Arguments& arguments,
                                             const Registry& registry, std::string& summary);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_JOB_H_
