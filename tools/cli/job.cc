#include "tools/cli/job.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ir/status_macros.h"
#include "core/pass/activity.h"
#include "core/support/suggest.h"
#include "tools/cli/console.h"
#include "tools/cli/outputs.h"
#include "tools/cli/settings.h"
#include "tools/cli/usage.h"
#include "tools/driver/order.h"
#include "tools/report/describe.h"
#include "tools/report/json.h"

namespace sluice::cli {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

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
      .progress = [](std::string_view step, int64_t done, int64_t total) {
        ShowProgress(absl::StrCat("compiling: LLVM, ", std::string(step), " ", done, "/", total));
      }};
}

report::Report MakeReport(const Job& job, const Product& product,
                          const std::vector<PassRecord>& records) {
  report::Report report;
  report.set_name(job.library.name);
  report.set_source(ToUtf8(std::filesystem::path(job.input.path).filename()));
  report.set_target(ToUtf8(job.target.name));
  report.set_code_bytes(product.library.code_bytes);
  report.set_stack_bytes(product.library.stack_bytes);
  DescribePlan(product.lowered.planned, job.target, report);
  DescribeSchedule(product.lowered.scheduled, records, job.lowering.goals.pipeline, report);
  for (report::Pool& pool : *report.mutable_pools()) {
    const auto bytes = [&](bool constants) {
      const Interface& interface = product.library.interface;
      const int64_t block = interface.FindBlock(pool.name(), constants);
      return block < 0 ? 0 : interface.blocks[block].bytes;
    };
    pool.set_constant_bytes(bytes(true));
    pool.set_used(bytes(!job.target.FindPool(pool.name())->HasWorkspace()));
  }
  return report;
}

std::string Summarise(const Job& job, const Product& product, double seconds) {
  const report::Report& report = product.report;
  std::string text = absl::StrFormat("%s for %s, compiled in %.2f s\n", Printable(report.source()),
                                     Printable(report.target()), seconds);
  for (const report::Pool& pool : report.pools()) {
    const Pool& described = *job.target.FindPool(pool.name());
    const std::string capacity = ", of " + ShortSize(pool.size());
    std::vector<std::string> parts;
    if (described.HasWorkspace()) {
      parts.push_back(Counted(pool.used(), "byte") + (described.constants_apart ? capacity : ""));
    }
    if (pool.constant_bytes() > 0 || parts.empty()) {
      parts.push_back(Counted(pool.constant_bytes(), "byte") + " of constants");
    }
    text += Row(pool.name(), described.constants_apart ? absl::StrJoin(parts, ", and ")
                                                       : absl::StrJoin(parts, " and ") + capacity);
  }
  const Library& library = product.library;
  text += Row("code", Counted(library.code_bytes, "byte"));
  text += Row("stack", Counted(library.stack_bytes, "byte") +
                           (library.unmeasured.empty()
                                ? ""
                                : ", besides " + absl::StrJoin(library.unmeasured, ", ")));
  const int64_t pipelined = std::ranges::count_if(
      report.loops(), [](const report::Loop& loop) { return loop.stages() > 0; });
  text += Row("loops", absl::StrCat(pipelined, " of ", report.loops_size(), " pipelined"));
  if (product.lowered.goals.optimize_memory && !job.lowering.goals.optimize_memory) {
    text += Row("note", "the fastest plan did not fit, so --optimize=memory was turned on");
  }
  return text;
}

absl::StatusOr<Library> Generate(const Job& job, const Lowered& lowered, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const RegisteredBackend backend, registry.BackendOf(job.target));
  LibraryOptions options = job.library;
  options.goals = lowered.goals;
  options.bitcode = backend.bitcode;
  const Activity activity("code generation", /*shipped=*/true);
  return CompileLibrary(lowered.module, job.target, options);
}

}  // namespace

absl::StatusOr<Job> ReadJob(const Arguments& arguments, const Registry& registry) {
  Job job;
  SLUICE_RETURN_IF_ERROR(CheckReportPaths(arguments));
  SLUICE_ASSIGN_OR_RETURN(job.target, ReadTarget(arguments, registry));
  SLUICE_ASSIGN_OR_RETURN(job.lowering.goals, ReadGoals(arguments));
  SLUICE_ASSIGN_OR_RETURN(job.lowering.stop_after, ReadLastStep(arguments, registry));
  job.lowering.check = !arguments.Has("--no-check");
  SLUICE_ASSIGN_OR_RETURN(job.passes, ReadPassSettings(arguments, registry, job.target));
  SLUICE_ASSIGN_OR_RETURN(job.library, ReadLibraryOptions(arguments));
  SLUICE_ASSIGN_OR_RETURN(job.input, ReadInput(arguments.operand));
  SLUICE_ASSIGN_OR_RETURN(job.module, ToModule(job.input, job.target));
  return job;
}

absl::StatusOr<Product> Build(const Job& job, const Arguments& arguments,
                              const Registry& registry) {
  const Clock::time_point start = Clock::now();
  PassManager manager(registry, job.target, job.passes);
  absl::StatusOr<Lowered> lowered = Lower(job.module, registry, job.target, job.lowering, manager);
  PrintRecords(arguments, registry, job.input.path, manager.records());
  Product product;
  SLUICE_ASSIGN_OR_RETURN(product.lowered, std::move(lowered));
  if (!job.lowering.stop_after.empty()) return product;

  const Clock::time_point lowered_at = Clock::now();
  SLUICE_ASSIGN_OR_RETURN(product.library, Generate(job, product.lowered, registry));
  PrintRecords(arguments, registry, "", {{.name = "LLVM", .seconds = SecondsSince(lowered_at)}});
  product.report = MakeReport(job, product, manager.records());
  product.summary = Summarise(job, product, SecondsSince(start));
  return product;
}

}  // namespace sluice::cli
