#include "backends/cortex_m/qemu/run.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/cortex_m/qemu/board.h"
#include "backends/cortex_m/qemu/harness_object.h"
#include "backends/cortex_m/qemu/job.h"
#include "backends/cortex_m/qemu/printf_object.h"
#include "backends/cortex_m/qemu/qemu_plugin_bytes.h"
#include "backends/cortex_m/qemu/timing.h"
#include "backends/sim/arguments.h"
#include "backends/sim/faults.h"
#include "backends/sim/image.h"
#include "backends/sim/layers.h"
#include "backends/sim/message.h"
#include "backends/sim/printed.h"
#include "backends/sim/program.h"
#include "backends/sim/work_files.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"

namespace sluice::cortex_m {
namespace {

using sim::Image;
using sim::Struct;

constexpr char kFirmwareFile[] = "firmware.elf";
constexpr char kPluginFile[] = "./meter.so";
constexpr int64_t kTimeoutSeconds = 3600;
constexpr Image::Spacing kSpacing = {.gap_bytes = 1024};
constexpr int64_t kStackBytes = 128 << 10;
constexpr char kStackPaint = '\xa5';
// The core pushes eight words on an exception, of which the seventh is the program counter.
constexpr uint32_t kFrameBytes = 32;
constexpr uint32_t kPcInFrame = 24;
constexpr uint32_t kThumbBit = 1;  // Set in the address of a function.

template <typename T>
std::string_view BytesOf(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

class Runner {
 public:
  Runner(const RunRequest& request, const Board& board)
      : request_(request),
        files_(request),
        board_(board),
        images_{Image(board.main.address, board.main.bytes, kSpacing, request.seed),
                Image(board.fast.address, board.fast.bytes, kSpacing, request.seed + 1)} {}

  absl::StatusOr<RunResult> Run() {
    SLUICE_ASSIGN_OR_RETURN(const std::string qemu,
                            os::FindTool({"qemu-system-arm"}, "qemu-system-arm"));
    SLUICE_RETURN_IF_ERROR(LayOut());
    SLUICE_RETURN_IF_ERROR(Link());
    const absl::Status ran = Emulate(qemu, std::nullopt);
    sim::ShowPrinted(files_);
    SLUICE_RETURN_IF_ERROR(ran);
    SLUICE_RETURN_IF_ERROR(CheckStrayWrites(qemu));
    return Collect();
  }

 private:
  absl::StatusOr<uint32_t> Place(const std::string& name, int64_t bytes, int64_t align,
                                 bool writable, std::string_view data, bool fast = false) {
    Image& image = images_[fast && images_[1].Fits(bytes, align) ? 1 : 0];
    if (!image.Fits(bytes, align)) {
      return absl::FailedPreconditionError(absl::StrCat("QEMU's board ", std::string(board_.name),
                                                        " has no room for ", name, " (", bytes,
                                                        " bytes)"));
    }
    const uint32_t address = image.Add(name, bytes, align, writable);
    image.Write(address, data);
    if (address % sizeof(uint32_t) != 0)
      displaced_.push_back({address, static_cast<uint32_t>(bytes)});
    return address;
  }

  // Returns the struct's address.
  absl::StatusOr<uint32_t> PlaceStruct(const std::string& kind, Struct which) {
    const auto place = [&](const RunField& field) {
      if (field.kind == RunField::Kind::kMapped)
        return Place("the harness's memory", field.bytes, 1, true, field.data);
      return Place(kind + field.name, field.bytes, field.align,
                   which == Struct::kOutputs || field.data.empty(), field.data,
                   field.pool == request_.target.FastPool().name);
    };
    SLUICE_ASSIGN_OR_RETURN(const uint32_t address,
                            Place("a struct", 4 * FieldsOf(request_, which).size(), 4, true, ""));
    SLUICE_RETURN_IF_ERROR(FillStruct(request_, which, place, images_[0], address, arguments_));
    return address;
  }

  absl::Status LayOut() {
    // First, so that below it lies nothing that the program may touch.
    SLUICE_ASSIGN_OR_RETURN(
        stack_, Place("the stack", kStackBytes, 8, true, std::string(kStackBytes, kStackPaint)));
    SLUICE_ASSIGN_OR_RETURN(job_address_, Place("the harness's memory", sizeof(Job), 4, true, ""));
    SLUICE_ASSIGN_OR_RETURN(job_.pools, PlaceStruct("the pool ", Struct::kPools));
    SLUICE_ASSIGN_OR_RETURN(job_.inputs, PlaceStruct("the input ", Struct::kInputs));
    SLUICE_ASSIGN_OR_RETURN(job_.outputs, PlaceStruct("the output ", Struct::kOutputs));
    const std::string_view mapped = BytesOf<sim::MappedTensor>(arguments_.mapped);
    SLUICE_ASSIGN_OR_RETURN(job_.mapped,
                            Place("the harness's memory", mapped.size(), 4, false, mapped));
    job_.mapped_count = arguments_.mapped.size();
    const std::vector<RegisterWrite> set_up = EnableFaults(board_, request_.target);
    const std::string_view writes = BytesOf<RegisterWrite>(set_up);
    SLUICE_ASSIGN_OR_RETURN(job_.set_up,
                            Place("the harness's memory", writes.size(), 4, false, writes));
    job_.set_up_count = set_up.size();
    for (size_t i = 0; i < images_.size(); ++i) {
      job_.saved[i] = {images_[i].start(), static_cast<uint32_t>(images_[i].bytes().size())};
    }
    images_[0].Store(job_address_, job_);
    return absl::OkStatus();
  }

  absl::Status Link() {
    const int64_t used = images_[0].bytes().size();
    const std::string script =
        absl::StrFormat(R"(
MEMORY {
  board_vectors : ORIGIN = %#x, LENGTH = %d
  board_flash : ORIGIN = %#x, LENGTH = %d
  board_ram : ORIGIN = %#x, LENGTH = %d
}
SECTIONS {
  /DISCARD/ : { *(.ARM.exidx*) }
  .vectors : { KEEP(*(.vectors)) } > board_vectors
  .rel : { *(.rel.*) } > board_flash
  .text : { INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_WRITE) *(*) } > board_flash
  .data : { INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_WRITE) *(*) } > board_ram
}
sluice_job = %#x;
sluice_stack_top = %#x;
)",
                        board_.vectors, kVectorBytes, board_.code.address + kVectorBytes,
                        board_.code.bytes - kVectorBytes, board_.main.address + used,
                        board_.main.bytes - used, job_address_, stack_ + kStackBytes);
    SLUICE_RETURN_IF_ERROR(files_.Write("board.ld", script));
    SLUICE_RETURN_IF_ERROR(files_.Link(kFirmwareFile,
                                       {"--nmagic", "--entry=0", "-T", files_.Path("board.ld")},
                                       {CortexMHarnessObject()}, CortexMPrintfObject()));
    program_ = sim::ReadProgram(files_.Path(kFirmwareFile));
    return absl::OkStatus();
  }

  absl::Status WriteTimingJob(std::optional<uint32_t> watched) const {
    TimingJob job = {.core = board_.core,
                     .marks = sim::FindLayerMarks(program_.symbols),
                     .displaced = displaced_,
                     .trace = request_.trace,
                     .guest_printf = sim::FindPrintf(program_.symbols),
                     .watched = watched};
    for (const sim::Symbol& symbol : program_.symbols) {
      if (symbol.name == "sluice_entry") job.start = symbol.address & ~kThumbBit;
      if (symbol.name == "sluice_returned") job.stop = symbol.address;
    }
    SLUICE_RETURN_IF_ERROR(files_.Write(kPluginFile, CortexMQemuPlugin()));
    return files_.Write(kTimingJobFile, sim::Encode(std::move(job)));
  }

  // A QEMU that was built without plugins, or has another version of their interface, runs untimed.
  absl::Status RunQemu(const std::vector<std::string>& command) const {
    const os::ProcessOptions options = {request_.work_directory, kTimeoutSeconds};
    std::vector<std::string> timed = command;
    timed.insert(timed.end(), {"-plugin", kPluginFile});
    const absl::Status status = os::RunTool(timed, options);
    return absl::StrContains(status.message(), "plugin") ? os::RunTool(command, options) : status;
  }

  absl::Status Emulate(const std::string& qemu, std::optional<uint32_t> watched) {
    SLUICE_RETURN_IF_ERROR(WriteTimingJob(watched));
    std::vector<std::string> command = {
        qemu,   "-M",   std::string(board_.name), "-nodefaults", "-display",   "none",
        "-nic", "none", "-semihosting",           "-kernel",     kFirmwareFile};
    for (size_t i = 0; i < images_.size(); ++i) {
      if (images_[i].bytes().empty()) continue;
      SLUICE_RETURN_IF_ERROR(files_.Write(absl::StrCat("image", i), images_[i].bytes()));
      command.insert(command.end(),
                     {"-device", absl::StrFormat("loader,file=image%d,addr=%#x,force-raw=on", i,
                                                 images_[i].start())});
    }
    SLUICE_RETURN_IF_ERROR(RunQemu(command));
    for (size_t i = 0; i < images_.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(after_[i], files_.Read(absl::StrCat(i)));
    }
    return absl::OkStatus();
  }

  std::optional<Timing> ReadTiming() const {
    return sim::Decode<Timing>(files_.Read(kTimingFile).value_or(""));
  }

  // One shows only after the run. A second run, which watches that byte, finds its writer.
  absl::Status CheckStrayWrites(const std::string& qemu) {
    for (size_t i = 0; i < images_.size(); ++i) {
      uint32_t address = 0;
      absl::Status stray = images_[i].CheckUntouched(after_[i], &address);
      if (stray.ok()) continue;
      if (address == 0 || !Emulate(qemu, address).ok()) return stray;
      const std::optional<uint32_t> writer = ReadTiming().value_or(Timing()).writer;
      if (!writer) return stray;
      return absl::FailedPreconditionError(
          sim::Locate(std::string(stray.message()), program_, *writer | kThumbBit));
    }
    return absl::OkStatus();
  }

  // The board's memory after the run.
  std::string_view Read(uint32_t address, int64_t bytes) const {
    const size_t i = images_[1].Holds(address) ? 1 : 0;
    return std::string_view(after_[i]).substr(address - images_[i].start(), bytes);
  }

  std::string DescribeFault() const {
    const uint32_t status = job_.fault_status;
    const bool has_address = (status & (kMemoryFaultHasAddress | kBusFaultHasAddress)) != 0;
    if (job_.fault_sp < stack_ + kFrameBytes ||
        (has_address && stack_ - job_.fault_address - 1 < kStackBytes)) {
      return absl::StrCat("the program overflowed the stack, which has ", kStackBytes, " bytes");
    }
    uint32_t pc = 0;
    if (images_[0].Holds(job_.fault_sp + kFrameBytes))
      Read(job_.fault_sp + kPcInFrame, sizeof(pc)).copy(reinterpret_cast<char*>(&pc), sizeof(pc));
    pc |= kThumbBit;
    if ((status & kUndefinedInstruction) != 0) return sim::DescribeTrap(program_, pc);
    std::string cause = (status & kUnalignedAccess) != 0
                            ? "an access is misaligned"
                            : absl::StrFormat("its CFSR is %#x", status);
    if (has_address) {
      const bool is_code = job_.fault_address - board_.code.address - kVectorBytes <
                           board_.code.bytes - kVectorBytes;
      cause = is_code ? absl::StrFormat("it touched the address 0x%x, which is read-only",
                                        job_.fault_address)
                      : sim::DescribeWildAccess(job_.fault_address, "it");
    }
    return absl::StrCat("the program took a hard fault", sim::Where(program_, pc), ": ", cause);
  }

  std::string DescribeMisaligned(const MisalignedVector& access) const {
    return absl::StrFormat(
        "a chip would take a hard fault%s: a vector with lanes of %d bytes is misaligned, at 0x%x",
        sim::Where(program_, access.pc | kThumbBit), access.lane_bytes, access.address);
  }

  absl::StatusOr<RunResult> Collect() {
    std::memcpy(&job_, Read(job_address_, sizeof(Job)).data(), sizeof(Job));
    if (job_.returned == 0) return absl::FailedPreconditionError(DescribeFault());
    RunResult result = {.status = job_.status};
    for (size_t i = 0; i < request_.outputs.size(); ++i) {
      result.outputs.emplace_back(Read(arguments_.outputs[i], request_.outputs[i].bytes));
    }
    const size_t untouched = Read(stack_, kStackBytes).find_first_not_of(kStackPaint);
    result.stack_bytes = std::max<int64_t>(0, int64_t{job_.stack_top} - stack_ - untouched);
    const std::optional<Timing> timing = ReadTiming();
    if (!timing) return result;
    if (timing->misaligned)
      return absl::FailedPreconditionError(DescribeMisaligned(*timing->misaligned));
    sim::ReportTiming(timing->layers, timing->timeline, result);
    return result;
  }

  const RunRequest& request_;
  const sim::WorkFiles files_;
  const Board board_;
  std::array<Image, 2> images_;  // Main, then fast.
  std::array<std::string, 2> after_;
  sim::Arguments arguments_;
  sim::Program program_;
  std::vector<Extent> displaced_;
  Job job_ = {};
  uint32_t job_address_ = 0;
  uint32_t stack_ = 0;
};

}  // namespace

absl::StatusOr<RunResult> Run(const RunRequest& request) {
  SLUICE_ASSIGN_OR_RETURN(const Board board, FindBoard(request.target));
  return Runner(request, board).Run();
}

}  // namespace sluice::cortex_m
