// The files that a command writes.

#ifndef TOOLS_CLI_OUTPUTS_H_
#define TOOLS_CLI_OUTPUTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "tools/cli/arguments.h"
#include "tools/report/report.pb.h"

namespace sluice::cli {

// The bytes of each, by path.
using Outputs = std::map<std::string, std::string>;

// Makes missing folders. No file is replaced until all are written, and none is ever seen in part.
absl::Status WriteOutputs(const Outputs& outputs);

// Before any work is done, refuses a --report of no known format, and an output that would replace
// the program, a description, linked code, a plugin, an expected result or a board's log.
absl::Status CheckOutputPaths(const Arguments& arguments);
void AddReports(const Arguments& arguments, const report::Report& report, Outputs& outputs);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_OUTPUTS_H_
