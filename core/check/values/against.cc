#include "core/check/values/against.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/check/effort.h"
#include "core/check/values/match.h"
#include "core/check/values/trace.h"
#include "core/ir/diagnostic.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

// Without its name, and without what depends on run-time values.
std::string TypeOf(const Function& function, const Param& param) {
  if (!function.IsBuffer(param.value)) return "index";
  const ArrayType& array = function.TypeOf(param.value).array;
  return absl::StrCat(std::string(ModeName(param.mode)), " ",
                      StaticShape(array.shape) ? Print(function, array) : "array of run-time size");
}

absl::Status CompareParams(const Module& program, const Module& source) {
  const std::vector<Param>& ours = program.function.params;
  const std::vector<Param>& theirs = source.function.params;
  if (ours.size() != theirs.size()) {
    return WithNote(ErrorAt(program, program.function.location,
                            absl::StrCat("the function has ", ours.size(), " parameters")),
                    source, source.function.location,
                    absl::StrCat("the source has ", theirs.size()));
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    const std::string type = TypeOf(program.function, ours[i]);
    const std::string expected = TypeOf(source.function, theirs[i]);
    if (type == expected) continue;
    return WithNote(
        ErrorAt(program, ours[i].location, absl::StrCat("parameter ", i, " is `", type, "`")),
        source, theirs[i].location, absl::StrCat("in the source it is `", expected, "`"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Agreement> CheckAgainst(const Module& program, const Module& source, int64_t steps) {
  SLUICE_RETURN_IF_ERROR(CompareParams(program, source));
  check::Effort effort(steps);
  SLUICE_ASSIGN_OR_RETURN(const check::Trace expected, check::TraceOf(source, effort));
  if (expected.obstacle) return Agreement{expected.obstacle};
  SLUICE_ASSIGN_OR_RETURN(const check::Trace actual, check::TraceOf(program, effort));
  if (actual.obstacle) return Agreement{actual.obstacle};
  return check::Match(actual, expected, effort);
}

}  // namespace sluice
