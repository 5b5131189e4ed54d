#include "backends/hexagon/sim/simulator.h"

#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backends/hexagon/dma/lower_dma.h"
#include "backends/hexagon/sim/core_model.h"
#include "backends/hexagon/sim/executable.h"
#include "backends/hexagon/sim/harness.h"
#include "backends/hexagon/sim/harness_bytes.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/layout.h"
#include "backends/hexagon/sim/qemu_plugin_bytes.h"
#include "backends/sim/faults.h"
#include "backends/sim/layers.h"
#include "backends/sim/message.h"
#include "backends/sim/symbols.h"
#include "backends/sim/work_files.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"

namespace sluice::hexagon {
namespace sim {
namespace {

constexpr char kProgramFile[] = "program";
constexpr char kPluginFile[] = "./machine.so";
constexpr char kLogFile[] = "qemu.log";
constexpr int64_t kTimeoutSeconds = 3600;
// LLVM's trap for Hexagon is a load from 0xBADC0FEE, to which QEMU adds the global pointer.
constexpr uint32_t kTrapAddress = 0xBADC0FEE + kMemoryBase;

using Symbols = std::vector<sluice::sim::Symbol>;

EngineModel EngineOf(const RunRequest& request) {
  const std::vector<DmaEngine>& engines = request.target.dma_engines;
  const DmaEngine engine = engines.empty() ? DmaEngine() : engines[0];
  return {.descriptor_cycles = static_cast<uint32_t>(engine.descriptor_cycles),
          .row_cycles = static_cast<uint32_t>(engine.row_cycles),
          .bytes_per_cycle = static_cast<uint32_t>(engine.bytes_per_cycle),
          .wide_descriptors = HasWideDescriptors(request.target),
          .completion = static_cast<Completion>(request.dma),
          .seed = static_cast<uint64_t>(request.seed)};
}

absl::StatusOr<Symbols> Link(const sluice::sim::WorkFiles& files, Job& job) {
  SLUICE_RETURN_IF_ERROR(
      files.Link(kProgramFile, {"-static", "--entry=sluice_harness"}, HexagonHarnessObject()));
  SLUICE_ASSIGN_OR_RETURN(std::string image, files.Read(kProgramFile));
  SLUICE_ASSIGN_OR_RETURN(Symbols symbols, PrepareExecutable(image, job));
  SLUICE_RETURN_IF_ERROR(files.Write(kProgramFile, image));
  return symbols;
}

absl::Status Fault(const Symbols& symbols, uint32_t pc, absl::string_view text) {
  return absl::InvalidArgumentError(absl::StrCat("the simulator found a fault",
                                                 sluice::sim::InFunction(symbols, pc), ": ", text));
}

// The address of the access that ended the program, from QEMU's log of signals.
std::optional<uint32_t> FaultAddress(const std::string& log) {
  constexpr std::string_view kLabel = "si_addr=";
  const size_t label = log.rfind(kLabel);
  if (label == std::string::npos) return std::nullopt;
  return std::strtoul(log.c_str() + label + kLabel.size(), nullptr, 16);  // It writes 0 as NULL.
}

// Why QEMU left no outcome.
absl::Status Failure(const os::ProcessResult& qemu, const std::string& log, const Symbols& symbols,
                     uint32_t pc) {
  const absl::string_view said = absl::StripAsciiWhitespace(qemu.errors);
  if (absl::StrContains(said, "plugin")) {
    return absl::FailedPreconditionError(
        absl::StrCat("this qemu-hexagon cannot load the machine model, which needs version 1 of "
                     "QEMU's plugin interface, as in Debian 12's qemu-user (7.2): ",
                     said));
  }
  if (pc == 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "qemu-hexagon could not start the program (exit status ", qemu.exit_code, ") ", said));
  }
  const std::optional<uint32_t> address =
      qemu.signal == SIGSEGV || qemu.signal == SIGBUS ? FaultAddress(log) : std::nullopt;
  if (address == kTrapAddress)
    return absl::InvalidArgumentError(sluice::sim::DescribeTrap(symbols, pc));
  if (address) return Fault(symbols, pc, sluice::sim::DescribeWildAccess(*address));
  return Fault(
      symbols, pc,
      absl::StrCat("the program ran an instruction that QEMU lacks, such as HVX floating point",
                   said.empty() ? "" : ": ", said));
}

}  // namespace
}  // namespace sim

absl::StatusOr<RunResult> Simulate(const RunRequest& request) {
  SLUICE_ASSIGN_OR_RETURN(const std::string qemu, os::FindTool({"qemu-hexagon"}, "qemu-user"));
  SLUICE_ASSIGN_OR_RETURN(sim::Layout layout,
                          sim::LayOut(request, sim::CachedPool(request.target)));
  sim::Job job = {.engine = sim::EngineOf(request), .trace = request.trace};
  job.regions = std::move(layout.regions);
  SLUICE_ASSIGN_OR_RETURN(job.core, sim::CoreOf(request.target));
  const sluice::sim::WorkFiles files(request);
  SLUICE_ASSIGN_OR_RETURN(const sim::Symbols symbols, sim::Link(files, job));
  SLUICE_RETURN_IF_ERROR(files.Write(sim::kMemoryFile, layout.image.bytes()));
  SLUICE_RETURN_IF_ERROR(files.Write(sim::kJobFile, sluice::sim::Encode(std::move(job))));
  SLUICE_RETURN_IF_ERROR(files.Write(sim::kPluginFile, HexagonQemuPlugin()));

  // QEMU knows no CPU after v67, but runs their integer code.
  SLUICE_ASSIGN_OR_RETURN(const os::ProcessResult process,
                          os::RunProcess({qemu, "-cpu", "v67", "-strace", "-D", sim::kLogFile,
                                          "-plugin", sim::kPluginFile, sim::kProgramFile},
                                         {request.work_directory, sim::kTimeoutSeconds}));

  SLUICE_ASSIGN_OR_RETURN(const std::string memory, files.Read(sim::kMemoryFile));
  sim::Control control = {};
  memory.copy(reinterpret_cast<char*>(&control), sizeof(control));
  const std::optional<sim::Outcome> outcome =
      sluice::sim::Decode<sim::Outcome>(files.Read(sim::kOutcomeFile).value_or(""));
  if (outcome && !outcome->fault.empty()) {
    const bool failed = control.returned && control.result != 0;
    return sim::Fault(
        symbols, outcome->fault_pc,
        outcome->fault + (failed ? absl::StrCat("; the library returned ", control.result) : ""));
  }
  if (!outcome || !control.returned) {
    const std::string log = files.Read(sim::kLogFile).value_or("");
    return sim::Failure(process, log, symbols, control.mailbox.pc);
  }

  RunResult result = {.status = control.result, .stack_bytes = outcome->stack_bytes};
  sluice::sim::ReportTiming(outcome->layers, outcome->timeline, result);
  for (size_t i = 0; i < request.outputs.size(); ++i) {
    result.outputs.push_back(
        memory.substr(layout.outputs[i] - sim::kMemoryBase, request.outputs[i].bytes));
  }
  return result;
}

}  // namespace sluice::hexagon
