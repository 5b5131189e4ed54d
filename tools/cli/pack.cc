// The packer alone.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "passes/memory/pack/csv.h"
#include "passes/memory/pack/solve.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/outputs.h"
#include "tools/cli/usage.h"
#include "tools/driver/input.h"
#include "tools/report/json.h"
#include "tools/report/report.pb.h"

namespace sluice::cli {
namespace {

// About five seconds.
constexpr int64_t kSteps = 4'000'000'000;

absl::StatusOr<RegisteredPacker> FindPacker(const std::string& name, const Registry& registry) {
  if (registry.packers.contains(name)) return registry.packers.at(name);
  if (registry.packers.empty()) return registry.Missing("a packing algorithm");
  return UsageError(UnknownName("packing algorithm", name, NamesOf(registry.packers)));
}

std::string WhyTooHigh(const pack::Packing& packing, int64_t capacity) {
  if (packing.lower_bound > capacity) {
    return absl::StrCat("the buffers cannot fit in ", capacity, " bytes: they need at least ",
                        packing.lower_bound, ", and ", packing.height, " would do");
  }
  return absl::StrCat("gave up on ", capacity, " bytes, though a packing may exist: the lower ",
                      "bound is ", packing.lower_bound, ", and ", packing.height, " would do");
}

std::string Summary(const pack::Problem& problem, const pack::Packing& packing) {
  const std::string result =
      absl::StrCat(Counted(std::ssize(problem), "buffer"), " in ", packing.height, " bytes, ");
  const int64_t gap = packing.height - packing.lower_bound;
  if (gap == 0) return result + "the least possible\n";
  return result +
         absl::StrFormat("%d (%.2f%%) above the lower bound of %d\n", gap,
                         100 * static_cast<double>(gap) / static_cast<double>(packing.lower_bound),
                         packing.lower_bound);
}

report::Report Describe(const std::filesystem::path& source, const pack::Problem& problem,
                        const pack::Packing& packing, int64_t capacity) {
  report::Report report;
  report.set_name(ToUtf8(source.stem().string()));
  report.set_source(ToUtf8(source.filename().string()));
  report::Pool& pool = *report.add_pools();
  pool.set_name("pool");
  pool.set_used(packing.height);
  pool.set_size(capacity);
  pool.set_lower_bound(packing.lower_bound);
  for (size_t i = 0; i < problem.size(); ++i) {
    report::Buffer& buffer = *pool.add_buffers();
    buffer.set_name(ToUtf8(problem[i].id));
    buffer.set_kind("buffer");
    buffer.set_offset(packing.offsets[i]);
    buffer.set_size(problem[i].size);
    buffer.set_start(problem[i].lower);
    buffer.set_end(problem[i].upper);
    buffer.set_slots(1);
    buffer.set_layer(-1);
  }
  return report;
}

}  // namespace

absl::Status PackCommand(const Arguments& arguments, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const std::string destination, arguments.Require("-o"));
  SLUICE_RETURN_IF_ERROR(CheckOutputPaths(arguments));
  const std::string name = arguments.Get("--algorithm", std::string(pack::kDefaultAlgorithm));
  SLUICE_ASSIGN_OR_RETURN(const RegisteredPacker packer, FindPacker(name, registry));
  pack::Goal goal = {.steps = kSteps};
  const bool has_capacity = arguments.Has("--capacity");
  if (has_capacity) {
    SLUICE_ASSIGN_OR_RETURN(goal.capacity, ParseSize("--capacity", arguments.Get("--capacity")));
    goal.good_enough = goal.capacity;
  }

  SLUICE_ASSIGN_OR_RETURN(const Input input, ReadInput(arguments.operand));
  SLUICE_ASSIGN_OR_RETURN(const pack::CsvProblem csv, pack::ReadCsv(input.bytes, input.path));
  PrintDiagnostics(csv.warnings);
  const auto error = [&](const auto& text) { return ErrorIn({input.path}, std::string(text)); };
  ShowProgress("packing " + Counted(std::ssize(csv.problem), "buffer"));
  absl::Status packed;
  const absl::StatusOr<pack::Packing> packing =
      pack::Solve(csv.problem, name, packer.AsAlgorithm(packed), goal);
  SLUICE_RETURN_IF_ERROR(packed);
  if (!packing.ok()) return error(packing.status().message());
  if (packing->height > goal.capacity) return error(WhyTooHigh(*packing, goal.capacity));

  Outputs outputs = {{destination, pack::WriteCsv(csv.problem, packing->offsets)}};
  const int64_t capacity = has_capacity ? goal.capacity : packing->height;
  AddReports(arguments, Describe(input.path, csv.problem, *packing, capacity), outputs);
  SLUICE_RETURN_IF_ERROR(WriteOutputs(outputs));
  (destination == "/dev/stdout" ? PrintAside : PrintResult)(Summary(csv.problem, *packing));
  return absl::OkStatus();
}

}  // namespace sluice::cli
