#include "backends/cpu/run/qemu.h"

#include <csignal>
#include <cstring>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "backends/cpu/run/harness_object.h"
#include "backends/cpu/run/job.h"
#include "backends/cpu/run/printf_object.h"
#include "backends/sim/arguments.h"
#include "backends/sim/faults.h"
#include "backends/sim/image.h"
#include "backends/sim/printed.h"
#include "backends/sim/program.h"
#include "backends/sim/work_files.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"

namespace sluice::cpu {
namespace {

using sim::Struct;

constexpr char kProgramFile[] = "program";
constexpr sim::Image::Spacing kSpacing = {.gap_bytes = 1024};

class Runner {
 public:
  explicit Runner(const RunRequest& request)
      : request_(request),
        files_(request),
        image_(kMemoryBase, kMaxBufferBytes, kSpacing, request.seed) {}

  absl::StatusOr<RunResult> Run() {
    SLUICE_ASSIGN_OR_RETURN(const std::string qemu, os::FindTool({"qemu-aarch64"}, "qemu-user"));
    SLUICE_RETURN_IF_ERROR(LayOut());
    SLUICE_RETURN_IF_ERROR(files_.Write(kMemoryFile, image_.bytes()));
    SLUICE_RETURN_IF_ERROR(files_.Link(kProgramFile, {"-static", "--entry=sluice_harness"},
                                       {AArch64HarnessObject()}, AArch64PrintfObject()));
    const absl::Status ran =
        os::RunTool({qemu, "-cpu", "max", kProgramFile}, {request_.work_directory});
    sim::ShowPrinted(files_);
    SLUICE_RETURN_IF_ERROR(ran);
    SLUICE_ASSIGN_OR_RETURN(const std::string after, files_.Read(kMemoryFile));
    SLUICE_RETURN_IF_ERROR(image_.CheckUntouched(after));
    std::memcpy(&job_, after.data(), sizeof job_);
    if (job_.returned == 0) return absl::FailedPreconditionError(DescribeFault());
    RunResult result = {.status = job_.status};
    for (size_t i = 0; i < request_.outputs.size(); ++i) {
      result.outputs.push_back(
          after.substr(arguments_.outputs[i] - kMemoryBase, request_.outputs[i].bytes));
    }
    return result;
  }

 private:
  absl::StatusOr<uint32_t> Place(const std::string& name, int64_t bytes, int64_t align,
                                 bool writable, std::string_view data = {}) {
    if (!image_.Fits(bytes, align)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "a run under QEMU has 1 GiB of memory, and no room for ", name, " (", bytes, " bytes)"));
    }
    const uint32_t address = image_.Add(name, bytes, align, writable);
    image_.Write(address, data);
    return address;
  }

  absl::Status PlaceStruct(const std::string& kind, Struct which) {
    const auto place = [&](const RunField& field) {
      return Place(kind + field.name, field.bytes, field.align,
                   which == Struct::kOutputs || field.data.empty(), field.data);
    };
    uint32_t& address = job_.structs[static_cast<int>(which)];
    const int64_t bytes = std::ssize(FieldsOf(request_, which)) * int64_t{sizeof(int64_t)};
    SLUICE_ASSIGN_OR_RETURN(address, Place("a struct", bytes, sizeof(int64_t), true));
    return sim::FillStruct<int64_t>(request_, which, place, image_, address, arguments_);
  }

  absl::Status LayOut() {
    image_.Add("the harness's memory", sizeof job_, alignof(Job), true);
    SLUICE_RETURN_IF_ERROR(PlaceStruct("the input ", Struct::kInputs));
    SLUICE_RETURN_IF_ERROR(PlaceStruct("the output ", Struct::kOutputs));
    SLUICE_RETURN_IF_ERROR(PlaceStruct("the pool ", Struct::kPools));
    const std::string_view mapped(reinterpret_cast<const char*>(arguments_.mapped.data()),
                                  arguments_.mapped.size() * sizeof(sim::MappedTensor));
    SLUICE_ASSIGN_OR_RETURN(job_.mapped, Place("the harness's memory", std::ssize(mapped),
                                               alignof(sim::MappedTensor), false, mapped));
    job_.mapped_count = arguments_.mapped.size();
    job_.memory_bytes = image_.bytes().size();
    image_.Store(kMemoryBase, job_);
    return absl::OkStatus();
  }

  std::string DescribeFault() const {
    if (job_.fault_signal == 0) return "the program ended without returning";
    const sim::Program program = sim::ReadProgram(files_.Path(kProgramFile));
    if (job_.fault_signal == SIGSEGV || job_.fault_signal == SIGBUS) {
      return sim::Locate(sim::DescribeWildAccess(job_.fault_address), program, job_.fault_pc);
    }
    return sim::DescribeTrap(program, job_.fault_pc);
  }

  const RunRequest& request_;
  const sim::WorkFiles files_;
  sim::Image image_;
  sim::Arguments arguments_;
  Job job_ = {};
};

}  // namespace

absl::StatusOr<RunResult> RunUnderQemu(const RunRequest& request) { return Runner(request).Run(); }

}  // namespace sluice::cpu
