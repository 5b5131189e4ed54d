#include "backends/hexagon/sim/simulator.h"

#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <random>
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
#include "backends/hexagon/sim/lender.h"
#include "backends/hexagon/sim/lender_bytes.h"
#include "backends/hexagon/sim/printf_object.h"
#include "backends/hexagon/sim/qemu_plugin_bytes.h"
#include "backends/sim/faults.h"
#include "backends/sim/layers.h"
#include "backends/sim/message.h"
#include "backends/sim/printed.h"
#include "backends/sim/program.h"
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
constexpr uint32_t kTrapOffset = 0xBADC0FEE;

using sluice::sim::Program;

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

ThreadModel ThreadsOf(const RunRequest& request, const Layout& layout) {
  if (request.threads <= 1) return {};
  return {.count = static_cast<uint32_t>(request.threads),
          .fork_cycles = static_cast<uint32_t>(request.target.fork_cycles),
          .real = request.real_threads,
          .workers = static_cast<uint32_t>(layout.lender + offsetof(Lender, workers))};
}

absl::StatusOr<Program> Link(const sluice::sim::WorkFiles& files, Job& job) {
  std::vector<std::string> flags = {"-static", "--entry=sluice_harness"};
  std::vector<absl::string_view> harness = {HexagonHarnessObject()};
  if (job.threads.count > 1) {
    flags.emplace_back("--wrap=sluice_entry");
    harness.insert(harness.begin(), HexagonLenderObject());  // Before the harness's end.
  }
  SLUICE_RETURN_IF_ERROR(files.Link(kProgramFile, flags, harness, HexagonPrintfObject()));
  SLUICE_ASSIGN_OR_RETURN(std::string image, files.Read(kProgramFile));
  Program program = {.path = files.Path(kProgramFile)};
  SLUICE_ASSIGN_OR_RETURN(program.symbols, PrepareExecutable(image, job));
  SLUICE_RETURN_IF_ERROR(files.Write(kProgramFile, image));
  return program;
}

absl::Status Fault(const Program& program, uint32_t pc, absl::string_view text) {
  return absl::InvalidArgumentError(
      absl::StrCat("the simulator found a fault", sluice::sim::Where(program, pc), ": ", text));
}

// The address of the access that ended the program, from QEMU's log of signals.
std::optional<uint32_t> FaultAddress(const std::string& log) {
  constexpr std::string_view kLabel = "si_addr=";
  const size_t label = log.rfind(kLabel);
  if (label == std::string::npos) return std::nullopt;
  return std::strtoul(log.c_str() + label + kLabel.size(), nullptr, 16);  // It writes 0 as NULL.
}

// The mailbox of the thread that crashed, as far as that can be told. Of real threads, only a trap
// tells which it was.
std::optional<uint32_t> MailboxAtCrash(const Job& job, std::optional<uint32_t> address) {
  for (uint32_t thread = 0; thread < job.threads.count; ++thread) {
    const uint32_t mailbox = job.threads.MailboxOf(thread);
    if (!job.threads.real || address == mailbox + kTrapOffset) return mailbox;
  }
  return std::nullopt;
}

template <typename T>
T ReadAt(const std::string& memory, uint32_t address) {
  T value = {};
  memory.copy(reinterpret_cast<char*>(&value), sizeof value, address - kMemoryBase);
  return value;
}

// Why QEMU left no outcome.
absl::Status Failure(const os::ProcessResult& qemu, const std::string& log, const Program& program,
                     const Job& job, const std::string& memory) {
  const absl::string_view said = absl::StripAsciiWhitespace(qemu.errors);
  if (absl::StrContains(said, "plugin")) {
    return absl::FailedPreconditionError(
        absl::StrCat("this qemu-hexagon cannot load the machine model, which needs version 1 of "
                     "QEMU's plugin interface, as in Debian 12's qemu-user (7.2): ",
                     said));
  }
  if (ReadAt<Mailbox>(memory, kMemoryBase).pc == 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "qemu-hexagon could not start the program (exit status ", qemu.exit_code, ") ", said));
  }
  const std::optional<uint32_t> address =
      qemu.signal == SIGSEGV || qemu.signal == SIGBUS ? FaultAddress(log) : std::nullopt;
  const std::optional<uint32_t> mailbox = MailboxAtCrash(job, address);
  const uint32_t pc = mailbox ? ReadAt<Mailbox>(memory, *mailbox).pc : 0;
  if (mailbox && address == *mailbox + kTrapOffset)
    return absl::InvalidArgumentError(sluice::sim::DescribeTrap(program, pc));
  if (address) return Fault(program, pc, sluice::sim::DescribeWildAccess(*address));
  return Fault(
      program, pc,
      absl::StrCat("the program ran an instruction that QEMU lacks, such as HVX floating point",
                   said.empty() ? "" : ": ", said));
}

struct Ending {
  std::string memory;
  Outcome outcome;
};

absl::StatusOr<Ending> Emulate(const std::string& qemu, const RunRequest& request, const Job& job,
                               const Layout& layout, const Program& program) {
  const sluice::sim::WorkFiles files(request);
  SLUICE_RETURN_IF_ERROR(files.Write(kMemoryFile, layout.image.bytes()));
  SLUICE_RETURN_IF_ERROR(files.Write(kOutcomeFile, ""));
  // QEMU knows no CPU after v67, but runs their integer code.
  SLUICE_ASSIGN_OR_RETURN(const os::ProcessResult process,
                          os::RunProcess({qemu, "-cpu", "v67", "-strace", "-D", kLogFile, "-plugin",
                                          kPluginFile, kProgramFile},
                                         {request.work_directory, kTimeoutSeconds}));

  SLUICE_ASSIGN_OR_RETURN(std::string memory, files.Read(kMemoryFile));
  const auto control = ReadAt<Control>(memory, kMemoryBase);
  std::optional<Outcome> outcome =
      sluice::sim::Decode<Outcome>(files.Read(kOutcomeFile).value_or(""));
  if (outcome && !outcome->fault.empty()) {
    const bool failed = control.returned && control.result != 0;
    return Fault(
        program, outcome->fault_pc,
        outcome->fault + (failed ? absl::StrCat("; the library returned ", control.result) : ""));
  }
  if (!outcome || !control.returned) {
    return Failure(process, files.Read(kLogFile).value_or(""), program, job, memory);
  }
  return Ending{std::move(memory), *std::move(outcome)};
}

// Never 0.
uint32_t ShuffleState(int64_t seed) { return std::mt19937_64(seed)() | 1; }

}  // namespace
}  // namespace sim

absl::StatusOr<RunResult> Simulate(const RunRequest& request) {
  SLUICE_ASSIGN_OR_RETURN(const std::string qemu, os::FindTool({"qemu-hexagon"}, "qemu-user"));
  SLUICE_ASSIGN_OR_RETURN(sim::Layout layout,
                          sim::LayOut(request, sim::CachedPool(request.target)));
  sim::Job job = {.engine = sim::EngineOf(request),
                  .threads = sim::ThreadsOf(request, layout),
                  .trace = request.trace && !request.real_threads};
  job.regions = std::move(layout.regions);
  SLUICE_ASSIGN_OR_RETURN(job.core, sim::CoreOf(request.target));
  const sluice::sim::WorkFiles files(request);
  SLUICE_ASSIGN_OR_RETURN(const sim::Program program, sim::Link(files, job));
  SLUICE_RETURN_IF_ERROR(files.Write(sim::kJobFile, sluice::sim::Encode(job)));
  SLUICE_RETURN_IF_ERROR(files.Write(sim::kPluginFile, HexagonQemuPlugin()));
  absl::StatusOr<sim::Ending> first = sim::Emulate(qemu, request, job, layout, program);
  sluice::sim::ShowPrinted(files);
  SLUICE_ASSIGN_OR_RETURN(sim::Ending ending, std::move(first));

  RunResult result = {.stack_bytes = ending.outcome.stack_bytes};
  if (!request.real_threads) {
    sluice::sim::ReportTiming(ending.outcome.layers, ending.outcome.timeline, result);
  }
  // The threads' order decides who gets the bus and who misses L2, so another takes a second run.
  if (request.dma == DmaMode::kRandom && ending.outcome.forked) {
    layout.image.Store(layout.lender + offsetof(sim::Lender, shuffle),
                       sim::ShuffleState(request.seed));
    SLUICE_ASSIGN_OR_RETURN(ending, sim::Emulate(qemu, request, job, layout, program));
  }
  result.status = sim::ReadAt<sim::Control>(ending.memory, sim::kMemoryBase).result;
  for (size_t i = 0; i < request.outputs.size(); ++i) {
    result.outputs.push_back(
        ending.memory.substr(layout.outputs[i] - sim::kMemoryBase, request.outputs[i].bytes));
  }
  return result;
}

}  // namespace sluice::hexagon
