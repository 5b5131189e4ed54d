#include "backends/cpu/run/run.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "backends/cpu/run/qemu.h"
#include "backends/cpu/run/this_machine.h"
#include "backends/cpu/select/family.h"
#include "backends/host/runner.h"
#include "core/ir/status_macros.h"

namespace sluice::cpu {

absl::StatusOr<RunResult> Run(const RunRequest& request) {
  SLUICE_ASSIGN_OR_RETURN(const Family family, FamilyOf(request.target));
  if (RunsHere(family)) return host::RunWith(request, nullptr);
  if (family.name == kNeon.name) return RunUnderQemu(request);
  return absl::FailedPreconditionError(
      absl::StrCat("this machine cannot run a library for ", request.target.name, ", as it lacks ",
                   std::string(family.instructions),
                   "; --target=native runs here, and gives the same integers"));
}

}  // namespace sluice::cpu
