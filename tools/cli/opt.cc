#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/settings.h"
#include "tools/cli/usage.h"
#include "tools/driver/input.h"
#include "tools/driver/order.h"

namespace sluice::cli {

absl::Status OptCommand(const Arguments& arguments, const Registry& registry) {
  const std::vector<std::string> names = absl::StrSplit(
      absl::StrJoin(arguments.All("--passes"), ","), absl::ByAnyChar(", "), absl::SkipEmpty());
  SLUICE_ASSIGN_OR_RETURN(const Input input, ReadProgramInput(arguments));
  // Parsing and printing alone need no target.
  Target target;
  if (!names.empty() || input.is_model || arguments.Has("--target") || arguments.Has("--pool")) {
    SLUICE_ASSIGN_OR_RETURN(target, ReadTarget(arguments, registry));
  }
  std::vector<RegisteredPass> passes;
  for (const std::string& name : names) {
    const absl::StatusOr<RegisteredPass> pass = ResolvePass(name, registry, target);
    if (!pass.ok()) return UnknownIsUsage(pass.status());
    passes.push_back(*pass);
  }
  SLUICE_ASSIGN_OR_RETURN(const Goals goals, ReadGoals(arguments, target));
  SLUICE_ASSIGN_OR_RETURN(const PassSettings settings,
                          ReadPassSettings(arguments, registry, target));
  SLUICE_ASSIGN_OR_RETURN(Program program, ToProgram(input, target));
  SLUICE_RETURN_IF_ERROR(CheckDefinesAreDeclared(arguments, program.constants));
  PrintWarnings(input.path, program.warnings);
  Module& module = program.module;

  PassManager manager(registry, target, settings);
  absl::Status status;
  for (const RegisteredPass& pass : passes) {
    if (status.ok()) status = manager.Run(pass, goals, module);
  }
  PrintRecords(arguments, registry, input.path, manager.records());
  if (status.ok()) PrintResult(Print(module));
  return status;
}

}  // namespace sluice::cli
