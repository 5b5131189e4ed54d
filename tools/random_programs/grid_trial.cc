#include "tools/random_programs/grid_trial.h"

#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/check/check.h"
#include "core/interp/interpreter.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "core/support/temporary.h"
#include "tools/random_programs/compile.h"
#include "tools/random_programs/generator.h"
#include "tools/random_programs/grid_kernels.h"
#include "tools/random_programs/spots.h"

namespace sluice::random_programs {
namespace {

using absl::StrCat;

// One program in this many also runs a rejected deletion of each kind.
constexpr uint64_t kSampledSeeds = 10;

absl::Status Blame(const absl::Status& status, const std::string& what, const Module& module) {
  if (status.ok()) return status;
  return absl::InternalError(StrCat(what, "\n", status.message(), "\n", Print(module)));
}

// Runs programs with one source's inputs, and compares with what the interpreter made of that
// source.
class EmulatedRuns {
 public:
  absl::Status Prepare(const Emulator& emulator, const Module& source,
                       const std::vector<int64_t>& scalars, uint64_t seed) {
    SLUICE_ASSIGN_OR_RETURN(folder_, os::Temporary::NewFolder());
    command_ = {emulator.tool,
                "run",
                folder_->path() + "/random.sir",
                "--target=cuda-sm80",
                "--link=" + emulator.kernels,
                StrCat("--seed=", seed)};
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Argument> inputs,
                            NoiseArguments(source, scalars, seed));
    SLUICE_ASSIGN_OR_RETURN(const Outcome outcome,
                            Interpret(source, inputs, {.resolver = GridKernel}));
    const Function& function = source.function;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Param& param = function.params[i];
      if (!function.IsBuffer(param.value)) {
        command_.push_back(
            StrCat("--arg=", function.values[param.value].name, "=", inputs[i].scalar));
        continue;
      }
      SLUICE_RETURN_IF_ERROR(AddFile("--input=", inputs[i].bytes));
      if (Writes(param.mode))
        SLUICE_RETURN_IF_ERROR(AddFile("--expect=", outcome.arguments[i].bytes));
    }
    return absl::OkStatus();
  }

  absl::Status Run(const Module& program, const std::vector<std::string>& flags) const {
    SLUICE_RETURN_IF_ERROR(os::WriteFile(command_[2], Print(program)));
    std::vector<std::string> command = command_;
    command.insert(command.end(), flags.begin(), flags.end());
    return os::RunTool(command);
  }

 private:
  absl::Status AddFile(const char* flag, const std::string& bytes) {
    const std::string path = StrCat(folder_->path(), "/tensor", command_.size());
    command_.push_back(flag + path);
    return os::WriteFile(path, bytes);
  }

  std::unique_ptr<os::Temporary> folder_;
  std::vector<std::string> command_;
};

class GridTrial {
 public:
  GridTrial(uint64_t seed, GridTally& tally)
      : seed_(seed),
        tally_(tally),
        program_(Generate(
            seed,
            {.row_bytes = 64, .middle_pool = "shared", .may_abort = false, .has_grids = true})),
        dice_(~seed) {}

  absl::Status Try(const std::optional<Emulator>& emulator) {
    SLUICE_ASSIGN_OR_RETURN(Module source, ParseModule(program_.text, "random.sir"));
    if (dice_.Percent(35)) ScheduleAtRandom(source, 1, dice_);
    Module compiled = source;
    for (const NamedPass& pass : Passes()) {
      SLUICE_RETURN_IF_ERROR(Blame(RunPass(pass, compiled, 1, GridTarget()), pass.name, source));
    }
    SLUICE_ASSIGN_OR_RETURN(compiled, ParseModule(Print(compiled), "compiled.sir"));
    SLUICE_RETURN_IF_ERROR(Blame(CheckAtEverySize(compiled), "the checker rejects it", compiled));
    if (emulator) {
      SLUICE_RETURN_IF_ERROR(
          runs_.emplace().Prepare(*emulator, source, program_.runs.back(), seed_));
      SLUICE_RETURN_IF_ERROR(
          Blame(runs_->Run(source, {seed_ % 4 == 0 ? "--dma=random" : "--dma=timed"}),
                "it runs wrongly", source));
    }
    const int64_t waits = tally_.waits.rejected + tally_.waits.accepted;
    SLUICE_RETURN_IF_ERROR(DeleteEach(OpKind::kWait, compiled, tally_.waits));
    SLUICE_RETURN_IF_ERROR(DeleteEach(OpKind::kBarrier, compiled, tally_.barriers));
    ++tally_.programs;
    tally_.pipelined += tally_.waits.rejected + tally_.waits.accepted > waits ? 1 : 0;
    tally_.sized_at_run_time += program_.runs[0].empty() ? 0 : 1;
    return absl::OkStatus();
  }

 private:
  absl::Status CheckWithConstantSizes(const Module& module) const {
    for (const std::vector<int64_t>& scalars : program_.runs) {
      if (!scalars.empty())
        SLUICE_RETURN_IF_ERROR(Check(Specialized(module, scalars), GridTarget()));
    }
    return absl::OkStatus();
  }

  absl::Status CheckAtEverySize(const Module& module) const {
    SLUICE_RETURN_IF_ERROR(Check(module, GridTarget()));
    return CheckWithConstantSizes(module);
  }

  // Whether the op at this spot runs at all, with the sizes and the data that the emulator gets.
  bool IsReached(Module module, size_t spot) const {
    SpotsOf(module.function)[spot].op() = MakeAbortIf(1, {});
    const absl::StatusOr<std::vector<Argument>> inputs =
        NoiseArguments(module, program_.runs.back(), seed_);
    if (!inputs.ok()) return true;
    const absl::StatusOr<Outcome> outcome = Interpret(module, *inputs, {.resolver = GridKernel});
    return !outcome.ok() || outcome->status != 0;
  }

  absl::Status DeleteEach(OpKind kind, Module& compiled, GridTally::Deletions& count) {
    std::vector<Module> rejected;
    const std::vector<Spot> spots = SpotsOf(compiled.function);
    for (size_t i = 0; i < spots.size(); ++i) {
      if (spots[i].op().kind != kind) continue;
      Module mutant = compiled;
      const Spot spot = SpotsOf(mutant.function)[i];
      spot.region->ops.erase(spot.region->ops.begin() + spot.index);
      if (!Check(mutant, GridTarget()).ok()) {
        ++count.rejected;
        rejected.push_back(std::move(mutant));
        continue;
      }
      ++count.accepted;
      const std::string what =
          StrCat("the checker accepts it without line ", spots[i].op().location.line, ", but");
      SLUICE_RETURN_IF_ERROR(
          Blame(CheckWithConstantSizes(mutant), what + " not with constant sizes", compiled));
      if (!IsReached(compiled, i)) continue;
      ++count.accepted_and_reached;
      if (runs_)
        SLUICE_RETURN_IF_ERROR(Blame(runs_->Run(mutant, {"--dma=late", "--no-check"}),
                                     what + " it runs wrongly", compiled));
    }
    if (!runs_ || rejected.empty() || seed_ % kSampledSeeds != 0) return absl::OkStatus();
    const absl::Status status = runs_->Run(dice_.OneOf(rejected), {"--dma=late", "--no-check"});
    ++count.rejected_and_run;
    count.seen_to_differ += absl::StrContains(status.message(), "differs from") ||
                                    absl::StrContains(status.message(), "another got")
                                ? 1
                                : 0;
    return absl::OkStatus();
  }

  const uint64_t seed_;
  GridTally& tally_;
  const Program program_;
  Dice dice_;
  std::optional<EmulatedRuns> runs_;
};

}  // namespace

std::optional<Emulator> Emulator::FromEnvironment() {
  const char* tool = std::getenv("SLUICE");
  const char* kernels = std::getenv("GRID_KERNELS");
  if (tool == nullptr || kernels == nullptr) return std::nullopt;
  return Emulator{tool, kernels};
}

std::string GridTally::ToString() const {
  std::string text = StrCat(programs, " programs passed: ", pipelined, " with async copies, ",
                            sized_at_run_time, " sized at run time\n");
  for (const auto& [name, count] : {std::pair("waits", waits), std::pair("barriers", barriers)}) {
    absl::StrAppend(&text, "deleted ", name, ": ", count.rejected, " rejected, ", count.accepted,
                    " accepted, of which ", count.accepted_and_reached, " are reached; ",
                    count.seen_to_differ, " of ", count.rejected_and_run,
                    " rejected ones that were run differ\n");
  }
  return text;
}

absl::Status TryGridSeed(uint64_t seed, const std::optional<Emulator>& emulator, GridTally& tally) {
  const absl::Status status = GridTrial(seed, tally).Try(emulator);
  return status.ok() ? status : absl::InternalError(StrCat("seed ", seed, ": ", status.message()));
}

}  // namespace sluice::random_programs
