#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/job.h"
#include "tools/cli/outputs.h"
#include "tools/cli/summary.h"
#include "tools/cli/usage.h"

namespace sluice::cli {

absl::Status CompileCommand(const Arguments& arguments, const Registry& registry) {
  const bool stops_early = arguments.Has("--stop-after");
  if (stops_early && arguments.Has("--report")) {
    return UsageError("--stop-after writes no files, so it cannot go with --report");
  }
  SLUICE_ASSIGN_OR_RETURN(const Job job, ReadJob(arguments, registry));
  if (!stops_early) SLUICE_RETURN_IF_ERROR(arguments.Require("-o").status());
  std::string summary;
  SLUICE_ASSIGN_OR_RETURN(const Product product,
                          BuildAndPrintRecords(job, arguments, registry, summary));
  if (stops_early) {
    PrintResult(Print(product.lowered.module));
    return absl::OkStatus();
  }

  const Library& library = product.library;
  Outputs outputs;
  const auto add = [&](const OutputFile& file) {
    outputs[std::filesystem::path(arguments.Get("-o")) / file.name] = file.bytes;
  };
  add(library.archive);
  add(library.header);
  for (const OutputFile& file : library.constants) add(file);
  AddReports(arguments, product.report, outputs);
  SLUICE_RETURN_IF_ERROR(WriteOutputs(outputs));

  PrintResult(summary + SummariseSlowLayers(product.report));
  if (!library.undefined.empty()) {
    PrintResult(Row("needs", absl::StrJoin(library.undefined, ", ") +
                                 (job.target.HasDevice() ? " from the device's driver"
                                                         : " from the application")));
  }
  for (const auto& [path, bytes] : outputs) PrintResult(Row("wrote", path));
  return absl::OkStatus();
}

}  // namespace sluice::cli
