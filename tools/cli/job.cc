#include "tools/cli/job.h"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "tools/cli/console.h"
#include "tools/cli/outputs.h"
#include "tools/cli/settings.h"
#include "tools/cli/summary.h"
#include "tools/cli/usage.h"
#include "tools/driver/order.h"

namespace sluice::cli {
namespace {

// The step at which --stop-after stops: a pass that replaces one stands for it.
absl::StatusOr<std::string> ReadLastStep(const Arguments& arguments, const Registry& registry) {
  std::string name = arguments.Get("--stop-after");
  if (name.empty()) return name;
  if (name == "parse") name = kImportStep;
  const RegisteredPass* pass = registry.FindPass(name);
  if (pass != nullptr && !pass->replaces.empty()) return pass->replaces;
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Step> steps, OrderOfSteps(registry));
  std::vector<std::string> names = NamesOf(steps);
  names.emplace(names.begin(), kImportStep);
  if (std::ranges::find(names, name) != names.end()) return name;
  if (pass != nullptr) {
    return UsageError(
        absl::StrCat("--stop-after: the pass '", name, "' is not in the default order"));
  }
  return UsageError("--stop-after: " + UnknownName("pass", name, names));
}

absl::StatusOr<LibraryOptions> ReadLibraryOptions(const Arguments& arguments) {
  const std::string stem = std::filesystem::path(arguments.operand).stem();
  const std::string name = arguments.Get("--name", ToIdentifier(stem == "-" ? "model" : stem));
  if (ToIdentifier(name) != name) {
    return UsageError(absl::StrCat("--name: '", name, "' cannot start the names in a C header; '",
                                   ToIdentifier(name), "' can"));
  }
  return LibraryOptions{
      .name = name,
      .link = arguments.All("--link"),
      .copts = arguments.All("--copt"),
      .profile = arguments.Has("--profile"),
      .sanitize_threads = arguments.Has("--sanitize-threads"),
      .progress = [](std::string_view step, int64_t done, int64_t total) {
        ShowProgress(absl::StrCat("compiling: LLVM, ", std::string(step), " ", done, "/", total));
      }};
}

}  // namespace

absl::StatusOr<Job> ReadJob(const Arguments& arguments, const Registry& registry) {
  Job job;
  SLUICE_RETURN_IF_ERROR(CheckOutputPaths(arguments));
  SLUICE_ASSIGN_OR_RETURN(job.target, ReadTarget(arguments, registry));
  SLUICE_ASSIGN_OR_RETURN(job.lowering.goals, ReadGoals(arguments, job.target));
  SLUICE_ASSIGN_OR_RETURN(job.lowering.stop_after, ReadLastStep(arguments, registry));
  job.lowering.check = !arguments.Has("--no-check");
  SLUICE_ASSIGN_OR_RETURN(job.passes, ReadPassSettings(arguments, registry, job.target));
  SLUICE_ASSIGN_OR_RETURN(job.library, ReadLibraryOptions(arguments));
  job.layers_by_kernel = job.library.profile;
  SLUICE_ASSIGN_OR_RETURN(job.input, ReadProgramInput(arguments));
  SLUICE_RETURN_IF_ERROR(ReadCustomOperators(job.library.link, job.input));
  SLUICE_ASSIGN_OR_RETURN(job.program, ToProgram(job.input, job.target));
  SLUICE_RETURN_IF_ERROR(CheckDefinesAreDeclared(arguments, job.program.constants));
  PrintWarnings(job.input.path, job.program.warnings);
  return job;
}

absl::StatusOr<Product> BuildAndPrintRecords(const Job& job, const Arguments& arguments,
                                             const Registry& registry, std::string& summary) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<PassRecord> records;
  absl::StatusOr<Product> product = Build(job, registry, records);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  PrintRecords(arguments, registry, job.input.path, records);
  if (product.ok()) summary = SummariseBuild(job, *product, time.count());
  return product;
}

}  // namespace sluice::cli
