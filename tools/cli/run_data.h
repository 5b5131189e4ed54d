// What a run is given, and what it should give back: --arg, --input and --expect.

#ifndef TOOLS_CLI_RUN_DATA_H_
#define TOOLS_CLI_RUN_DATA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "codegen/run_request.h"
#include "core/ir/ir.h"
#include "tools/cli/arguments.h"
#include "tools/tensors/spec.h"

namespace sluice::cli {

struct RunData {
  std::vector<RunArgument> arguments;  // One for each parameter.
  std::vector<tensors::Spec> outputs;
  std::vector<std::string> expected;  // Of as many outputs as have an --expect.
};

// Without --input, the inputs are noise from `seed`.
absl::StatusOr<RunData> ReadRunData(const Arguments& arguments, const Module& module, int64_t seed);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_RUN_DATA_H_
