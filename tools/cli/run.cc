#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "codegen/profile.h"
#include "codegen/run_request.h"
#include "core/ir/diagnostic.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "core/support/temporary.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/job.h"
#include "tools/cli/measured.h"
#include "tools/cli/outputs.h"
#include "tools/cli/run_data.h"
#include "tools/cli/settings.h"
#include "tools/cli/summary.h"
#include "tools/cli/usage.h"
#include "tools/report/describe.h"
#include "tools/report/json.h"
#include "tools/tensors/compare.h"
#include "tools/tensors/files.h"

namespace sluice::cli {
namespace {

struct RunMode {
  DmaMode dma = DmaMode::kTimed;
  int64_t seed = 0;
  bool trace = false;
  bool timed = true;  // If the backend can.
  bool lends_threads = true;
  bool real_threads = false;
  std::string state;  // To start from. Empty for the reset state.
};

absl::StatusOr<RunMode> ReadRunMode(const Arguments& arguments) {
  SLUICE_ASSIGN_OR_RETURN(const size_t dma,
                          arguments.Choice("--dma", {"timed", "late", "eager", "random"}));
  RunMode mode = {.dma = static_cast<DmaMode>(dma),
                  .trace = arguments.Has("--trace") || arguments.Has("--report"),
                  .real_threads = arguments.Has("--real-threads")};
  if (mode.real_threads && !arguments.Has("--threads")) {
    return UsageError("--real-threads needs --threads=N");
  }
  if (!absl::SimpleAtoi(arguments.Get("--seed", "0"), &mode.seed)) {
    return UsageError(absl::StrCat("--seed: '", arguments.Get("--seed"), "' is not an integer"));
  }
  return mode;
}

// Empty unless the file of --state exists.
absl::StatusOr<std::string> ReadState(const Arguments& arguments, const Interface& interface) {
  if (!arguments.Has("--state")) return "";
  if (!interface.has_state()) return UsageError("--state: the program has no state");
  if (!arguments.Has("--input") && !interface.inputs.empty())
    return UsageError("--state needs --input");
  const std::string path = arguments.Get("--state");
  if (std::ranges::count(arguments.All("--output"), path) > 0) {
    return UsageError(ErrorIn({path}, "it cannot be both the state and an output"));
  }
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return "";
  SLUICE_ASSIGN_OR_RETURN(std::string state, os::ReadFile(path));
  const int64_t bytes = interface.blocks.back().bytes;
  if (std::ssize(state) == bytes) return state;
  return ErrorIn({path}, absl::StrCat("it has ", Counted(std::ssize(state), "byte"),
                                      ", but the program's state has ", WithCommas(bytes)));
}

absl::Status CheckExternsAreDefined(const Module& module, const Library& library) {
  for (const std::string& name : library.undefined) {
    const Extern* declaration = module.FindExtern(name);
    if (declaration == nullptr) continue;
    return ErrorAt(module, declaration->location,
                   absl::StrCat("nothing defines @", name, "; name its C file with --link"));
  }
  return absl::OkStatus();
}

// One for each round.
using Results = std::vector<RunResult>;

// " in round 2", counting from 1, or nothing if there is only one.
std::string InRound(const RunData& data, size_t round) {
  return data.rounds.size() == 1 ? "" : absl::StrCat(" in round ", round + 1);
}

// Each round is a run of its own, which starts with the state that the one before left.
absl::StatusOr<Results> Execute(const Job& job, const Product& product, const RunData& data,
                                const RunMode& mode, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const RegisteredBackend backend, registry.BackendOf(job.target));
  if (!backend.run) {
    return absl::FailedPreconditionError(absl::StrCat("the backend '", job.target.backend,
                                                      "' compiles programs, but cannot run them"));
  }
  SLUICE_RETURN_IF_ERROR(CheckExternsAreDefined(job.program.module, product.library));
  const Interface& interface = product.library.interface;
  Results results;
  std::string state = mode.state;
  for (const Round& round : data.rounds) {
    const std::string when = InRound(data, results.size());
    SLUICE_ASSIGN_OR_RETURN(const auto folder, os::Temporary::NewFolder());
    SLUICE_ASSIGN_OR_RETURN(RunRequest request,
                            MakeRunRequest(product.lowered.module, job.target, product.library,
                                           round.arguments, folder->path(), state));
    request.dma = mode.dma;
    request.seed = mode.seed;
    request.trace = mode.trace && results.empty();
    request.timed = mode.timed && backend.times_runs && results.empty();
    if (!mode.lends_threads) request.threads = 0;
    request.real_threads = mode.real_threads;
    ShowProgress(absl::StrCat("running on ", job.target.name, when));
    SLUICE_ASSIGN_OR_RETURN(RunResult result, backend.run(request));
    if (result.status != 0) {
      return ErrorAt(
          job.program.module, {},
          absl::StrCat("the program returned ", DescribeRunStatus(interface, result.status), when));
    }
    if (interface.has_state()) state = result.outputs.back();
    results.push_back(std::move(result));
  }
  return results;
}

// The same program, unfused and unpipelined. A model runs natively on the portable kernels, and so
// shares none with a tuned backend; a user's kernels may be for their target alone.
absl::StatusOr<Results> RunUnoptimised(const Job& job, const RunData& data,
                                       const Registry& registry) {
  Job plain = {.target = job.target,
               .input = {.path = job.input.path},
               .program = job.program,
               .lowering = {.goals = {.pipeline = false}, .check = false, .plain = true},
               .library = job.library,
               .layers_by_kernel = job.library.profile};
  if (job.input.is_model && job.input.custom_operators.empty() &&
      registry.targets.contains("host")) {
    SLUICE_ASSIGN_OR_RETURN(const DescribedTarget host, LoadTarget("host", registry.targets));
    plain.target = host.target;
    plain.library = {.name = job.library.name,
                     .progress = job.library.progress};  // Linked code is for the target.
    SLUICE_ASSIGN_OR_RETURN(plain.program, ToProgram(job.input, plain.target));
  } else {
    plain.lowering.goals = job.lowering.goals;
    plain.lowering.goals.pipeline = false;
    plain.passes.options = job.passes.options;
  }
  if (plain.library.device_code == DeviceCode::kBoth)
    plain.library.device_code = DeviceCode::kEmulated;
  std::vector<PassRecord> records;
  absl::StatusOr<Product> product = Build(plain, registry, records);
  const MutedOutput muted;  // The kernels have printed once already.
  absl::StatusOr<Results> result =
      product.ok()
          ? Execute(plain, *product, data,
                    {.dma = DmaMode::kEager, .timed = false, .lends_threads = false}, registry)
          : product.status();
  if (result.ok()) return result;
  return WithNote(result.status(), job.program.module, {},
                  "this is in the unoptimised program, which is run when there is no --input");
}

// Only emulation can choose when copies finish. A run that falls back on it still shows whether the
// device's own code compiles.
std::string ChooseDevice(const RunMode& mode, const RegisteredBackend& backend, Job& job) {
  const bool is_timed = mode.dma == DmaMode::kTimed;
  if (is_timed && backend.has_device && backend.has_device()) return Row("ran", "on the device");
  job.library.device_code = is_timed ? DeviceCode::kBoth : DeviceCode::kEmulated;
  return Row("ran", is_timed
                        ? "on this CPU, thread by thread with late copies, as it found no device"
                        : "on this CPU, thread by thread, for --dma");
}

// Prints what matches, and returns an error for what does not.
class Verdict {
 public:
  explicit Verdict(const RunData& data) : data_(data) {}

  void Compare(size_t round, size_t output, const std::string& actual, const std::string& expected,
               const std::string& source) {
    const tensors::Spec& spec = data_.outputs[output];
    const std::optional<tensors::Tolerance>& tolerance = data_.tolerances[output];
    const std::string difference = tensors::Difference(spec, actual, expected, tolerance);
    if (difference.empty()) {
      PrintResult(
          Row("", absl::StrCat("matches ", source, tensors::ToleranceNote(spec, tolerance),
                               tolerance ? tensors::ErrorNote(spec, actual, expected) : "")));
    } else {
      errors_.push_back(
          {.text = absl::StrCat("the output ", Printable(spec.Names()), InRound(data_, round),
                                " differs from ", source, " ", difference)});
    }
  }

  absl::Status status() const {
    if (errors_.empty()) return absl::OkStatus();
    return ToStatus(absl::StatusCode::kFailedPrecondition, errors_);
  }

 private:
  const RunData& data_;
  std::vector<Diagnostic> errors_;
};

// `reference` is empty if the unoptimised program was not run.
absl::Status PrintAndCompare(const RunData& data, const Results& results,
                             const Results& reference) {
  Verdict verdict(data);
  for (size_t round = 0; round < results.size(); ++round) {
    if (results.size() > 1) PrintResult(Row("round", absl::StrCat(round + 1)));
    const std::vector<TensorFile>& expected = data.rounds[round].expected;
    for (size_t i = 0; i < data.outputs.size(); ++i) {
      const std::string& actual = results[round].outputs[i];
      PrintResult(Row("output", tensors::Preview(data.outputs[i], actual)));
      if (i < expected.size())
        verdict.Compare(round, i, actual, expected[i].bytes, expected[i].path);
      if (reference.empty()) continue;
      verdict.Compare(round, i, actual, reference[round].outputs[i],
                      "the unoptimised program (on seeded noise)");
    }
  }
  return verdict.status();
}

absl::Status WriteResults(const Arguments& arguments, const RunData& data, const Results& results,
                          const report::Report& report) {
  Outputs outputs;
  for (size_t round = 0; round < results.size(); ++round) {
    const std::vector<std::string>& paths = data.rounds[round].output_paths;
    for (size_t i = 0; i < paths.size(); ++i)
      outputs[paths[i]] = tensors::ToFile(paths[i], data.outputs[i], results[round].outputs[i]);
  }
  if (arguments.Has("--trace")) {
    outputs[arguments.Get("--trace")] = RenderTrace(report);
    if (results[0].trace.empty())
      PrintWarnings("", {{.text = "this run has no timing model, so its trace is empty",
                          .kind = Remark::Kind::kWarning}});
  }
  AddReports(arguments, report, outputs);
  return WriteOutputs(outputs);
}

}  // namespace

absl::Status RunCommand(const Arguments& arguments, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(RunMode mode, ReadRunMode(arguments));
  SLUICE_ASSIGN_OR_RETURN(Job job, ReadJob(arguments, registry));
  SLUICE_ASSIGN_OR_RETURN(const RegisteredBackend backend, registry.BackendOf(job.target));
  job.library.timed = backend.times_runs;
  job.library.line_tables = true;
  job.layers_by_kernel = true;
  const std::string where = job.target.HasDevice() ? ChooseDevice(mode, backend, job) : "";
  SLUICE_ASSIGN_OR_RETURN(const RunData data, ReadRunData(arguments, job.program.module,
                                                          job.input.is_model, mode.seed));
  std::string summary;
  SLUICE_ASSIGN_OR_RETURN(Product product, BuildAndPrintRecords(job, arguments, registry, summary));
  PrintResult(summary);
  if (arguments.Has("--measured")) {
    SLUICE_ASSIGN_OR_RETURN(
        const std::vector<int64_t> measured,
        ReadMeasured(arguments.Get("--measured"), ProfiledLayers(product.lowered.module)));
    DescribeMeasured(measured, product.report);
  }
  SLUICE_ASSIGN_OR_RETURN(mode.state, ReadState(arguments, product.library.interface));
  SLUICE_ASSIGN_OR_RETURN(const Results results, Execute(job, product, data, mode, registry));
  DescribeRun(results[0], job.target, product.report);
  PrintResult(where + SummariseRun(product.report) + SummariseSlowLayers(product.report));
  SLUICE_RETURN_IF_ERROR(WriteResults(arguments, data, results, product.report));

  Results reference;
  if (!arguments.Has("--input") && !arguments.Has("--state")) {
    SLUICE_ASSIGN_OR_RETURN(reference, RunUnoptimised(job, data, registry));
  }
  SLUICE_RETURN_IF_ERROR(PrintAndCompare(data, results, reference));
  // Only now, so that a run that failed can be tried again.
  if (!arguments.Has("--state")) return absl::OkStatus();
  return WriteOutputs({{arguments.Get("--state"), results.back().outputs.back()}});
}

}  // namespace sluice::cli
