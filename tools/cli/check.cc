#include "core/check/check.h"

#include <optional>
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

// Adds the file's constants to `declared`.
absl::StatusOr<Module> ReadText(const std::string& path, const Arguments& arguments,
                                const Target& target, const char* advice,
                                NamedConstants::Values& declared) {
  SLUICE_ASSIGN_OR_RETURN(Input input, ReadInput(path));
  SLUICE_ASSIGN_OR_RETURN(input.constants.overrides, ReadDefines(arguments));
  if (input.is_model)
    return ErrorIn({input.path}, std::string("`sluice check` reads .sir text; ") + advice);
  SLUICE_ASSIGN_OR_RETURN(Program program, ToProgram(input, target));
  PrintWarnings(input.path, program.warnings);
  declared.merge(program.constants);
  return std::move(program.module);
}

}  // namespace

absl::Status CheckCommand(const Arguments& arguments, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const Target target, ReadTarget(arguments, registry));
  NamedConstants::Values declared;
  SLUICE_ASSIGN_OR_RETURN(
      const Module program,
      ReadText(arguments.operand, arguments, target, "`sluice compile` checks a model", declared));
  std::optional<Module> source;
  if (arguments.Has("--against")) {
    SLUICE_ASSIGN_OR_RETURN(
        source,
        ReadText(arguments.Get("--against"), arguments, target,
                 "print a model's source with `sluice compile --stop-after=select`", declared));
  }
  SLUICE_RETURN_IF_ERROR(CheckDefinesAreDeclared(arguments, declared));
  SLUICE_RETURN_IF_ERROR(Check(program, target));
  if (!source) return absl::OkStatus();

  SLUICE_ASSIGN_OR_RETURN(const Agreement agreement, CheckAgainst(program, *source));
  if (!agreement.obstacle) return absl::OkStatus();
  return ErrorIn(agreement.obstacle->at,
                 "the values cannot be proved, as " + agreement.obstacle->text);
}

}  // namespace sluice::cli
