// The flags that several commands share, checked and turned into what the driver takes.

#ifndef TOOLS_CLI_SETTINGS_H_
#define TOOLS_CLI_SETTINGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/pass/manager.h"
#include "core/pass/registry.h"
#include "tools/cli/arguments.h"
#include "tools/driver/input.h"

namespace sluice::cli {

// --target and --pool.
absl::StatusOr<Target> ReadTarget(const Arguments& arguments, const Registry& registry);

// --define.
absl::StatusOr<NamedConstants::Values> ReadDefines(const Arguments& arguments);
// Fails if --define names a constant that is not among those `declared`.
absl::Status CheckDefinesAreDeclared(const Arguments& arguments,
                                     const NamedConstants::Values& declared);

// The operand, with --shape and --define.
absl::StatusOr<Input> ReadProgramInput(const Arguments& arguments);

// --optimize and the switches beside it.
absl::StatusOr<Goals> ReadGoals(const Arguments& arguments, const Target& target);

// --option and --print-after. The result also shows progress.
absl::StatusOr<PassSettings> ReadPassSettings(const Arguments& arguments, const Registry& registry,
                                              const Target& target);

// Those of `remarks` that are warnings. Locations are in the file `source`.
void PrintWarnings(const std::string& source, const std::vector<Remark>& remarks);

// The warnings, --remarks and --time-passes.
void PrintRecords(const Arguments& arguments, const Registry& registry, const std::string& source,
                  const std::vector<PassRecord>& records);

}  // namespace sluice::cli

#endif  // TOOLS_CLI_SETTINGS_H_
