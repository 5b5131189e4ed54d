#include "core/check/check.h"

#include <string>
#include <utility>

#include "core/check/values/against.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "tools/cli/commands.h"
#include "tools/cli/settings.h"
#include "tools/driver/input.h"

namespace sluice::cli {
namespace {

absl::StatusOr<Module> ReadText(const std::string& path, const Target& target, const char* advice) {
  SLUICE_ASSIGN_OR_RETURN(const Input input, ReadInput(path));
  if (input.is_model)
    return ErrorIn({input.path}, std::string("`sluice check` reads .sir text; ") + advice);
  SLUICE_ASSIGN_OR_RETURN(Program program, ToProgram(input, target));
  PrintWarnings(input.path, program.warnings);
  return std::move(program.module);
}

}  // namespace

absl::Status CheckCommand(const Arguments& arguments, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments, registry));
  SLUICE_ASSIGN_OR_RETURN(const Module program,
                          ReadText(arguments.operand, target, "`sluice compile` checks a model"));
  if (!arguments.Has("--against")) return Check(program, target);

  SLUICE_ASSIGN_OR_RETURN(
      const Module source,
      ReadText(arguments.Get("--against"), target,
               "print a model's source with `sluice compile --stop-after=select`"));
  SLUICE_RETURN_IF_ERROR(Check(program, target));
  SLUICE_ASSIGN_OR_RETURN(const Agreement agreement, CheckAgainst(program, source));
  if (!agreement.obstacle) return absl::OkStatus();
  return ErrorIn(agreement.obstacle->at,
                 "the values cannot be proved, as " + agreement.obstacle->text);
}

}  // namespace sluice::cli
