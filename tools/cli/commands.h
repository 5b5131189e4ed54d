// The body of each command. An error's kind decides the exit status: see main.cc.

#ifndef TOOLS_CLI_COMMANDS_H_
#define TOOLS_CLI_COMMANDS_H_

#include "absl/status/status.h"
#include "core/pass/registry.h"
#include "tools/cli/arguments.h"

namespace sluice::cli {

absl::Status CompileCommand(const Arguments& arguments, const Registry& registry);
absl::Status RunCommand(const Arguments& arguments, const Registry& registry);
absl::Status OptCommand(const Arguments& arguments, const Registry& registry);
absl::Status CheckCommand(const Arguments& arguments, const Registry& registry);
absl::Status PackCommand(const Arguments& arguments, const Registry& registry);
absl::Status TargetsCommand(const Arguments& arguments, const Registry& registry);
absl::Status PassesCommand(const Arguments& arguments, const Registry& registry);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_COMMANDS_H_
