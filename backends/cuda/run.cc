#include "backends/cuda/run.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/cuda/emulator/library.h"
#include "backends/cuda/emulator/settings.h"
#include "backends/host/runner.h"
#include "backends/sim/work_files.h"
#include "core/ir/status_macros.h"
#include "core/support/fork.h"
#include "sluice_plugin.h"

namespace sluice::cuda {
namespace {

constexpr char kDriverFile[] = "libcuda.so.1";
constexpr char kEmulatorFile[] = "emulator.so";
constexpr int kMajorVersionAttribute = 75;
constexpr int kLeastMajorVersion = 8;
constexpr unsigned kProbeSeconds = 60;

// The CUDA driver, or the emulator. It does not survive a fork, so only a child process may open
// it.
class Driver {
 public:
  // Libraries that are loaded later find its functions.
  absl::Status Open(const std::string& path) {
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    return handle_ != nullptr ? absl::OkStatus() : absl::FailedPreconditionError(dlerror());
  }

  void* Find(const char* name) const { return dlsym(handle_, name); }

  // The arguments must have the types of the function's parameters.
  template <typename... Arguments>
  absl::Status Call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(Find(name));
    if (function == nullptr)
      return absl::FailedPreconditionError(absl::StrCat("the CUDA driver has no ", name));
    const int error = function(arguments...);
    if (error == 0) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(name, " failed: ", Describe(error)));
  }

  std::string Describe(int error) const {
    const auto describe = reinterpret_cast<int (*)(int, const char**)>(Find("cuGetErrorString"));
    const char* text = nullptr;
    return describe != nullptr && describe(error, &text) == 0 ? text
                                                              : absl::StrCat("error ", error);
  }

  absl::StatusOr<int> FirstGpu() const {
    int gpu = 0;
    SLUICE_RETURN_IF_ERROR(Call("cuInit", 0U));
    SLUICE_RETURN_IF_ERROR(Call("cuDeviceGet", &gpu, 0));
    return gpu;
  }

  // What the library returned, unless that is the driver's error.
  absl::StatusOr<int32_t> Explain(int32_t status, const char* device) const {
    if (status >= SLUICE_RUNTIME_DEVICE_ERROR || status < 2 * SLUICE_RUNTIME_DEVICE_ERROR)
      return status;
    return absl::FailedPreconditionError(
        absl::StrCat("on ", device, ": ", Describe(SLUICE_RUNTIME_DEVICE_ERROR - status)));
  }

 private:
  void* handle_ = nullptr;
};

// The tensors stay in the runner's guarded memory, so a stray access is reported by name.
class Emulated : public host::Device {
 public:
  explicit Emulated(const RunRequest& request) : request_(request) {}

  absl::Status Open() override {
    const sim::WorkFiles files(request_);
    SLUICE_RETURN_IF_ERROR(files.Write(kEmulatorFile, CudaEmulator()));
    return driver_.Open(files.Path(kEmulatorFile));
  }

  absl::StatusOr<int32_t> Call(void* library, host::EntryPoint entry,
                               const host::Structs& structs) override {
    const EmulatorSettings settings = {library, static_cast<int32_t>(request_.dma),
                                       static_cast<uint64_t>(request_.seed)};
    reinterpret_cast<decltype(&sluice_emulator_set_up)>(driver_.Find("sluice_emulator_set_up"))(
        &settings);
    return driver_.Explain(entry(structs[0], structs[1], structs[2]), "the emulated GPU");
  }

  std::string DescribeStrayAccess(uintptr_t address) const override {
    return reinterpret_cast<decltype(&sluice_emulator_describe)>(
        driver_.Find("sluice_emulator_describe"))(address);
  }

 private:
  const RunRequest& request_;
  Driver driver_;
};

// Copies every tensor and pool to the GPU, and the outputs back.
class Gpu : public host::Device {
 public:
  explicit Gpu(const RunRequest& request) : request_(request) {}

  absl::Status Open() override {
    SLUICE_RETURN_IF_ERROR(driver_.Open(kDriverFile));
    SLUICE_ASSIGN_OR_RETURN(const int gpu, driver_.FirstGpu());
    void* context = nullptr;
    SLUICE_RETURN_IF_ERROR(driver_.Call("cuDevicePrimaryCtxRetain", &context, gpu));
    return driver_.Call("cuCtxSetCurrent", context);
  }

  absl::StatusOr<int32_t> Call(void*, host::EntryPoint entry,
                               const host::Structs& structs) override {
    SLUICE_ASSIGN_OR_RETURN(std::vector<intptr_t> inputs, Upload(request_.inputs, structs[0]));
    SLUICE_ASSIGN_OR_RETURN(std::vector<intptr_t> outputs, Upload(request_.outputs, structs[1]));
    SLUICE_ASSIGN_OR_RETURN(std::vector<intptr_t> pools, Upload(request_.pools, structs[2]));
    SLUICE_ASSIGN_OR_RETURN(
        const int32_t status,
        driver_.Explain(entry(inputs.data(), outputs.data(), pools.data()), "the GPU"));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const int64_t bytes = request_.outputs[i].bytes;
      if (bytes > 0)
        SLUICE_RETURN_IF_ERROR(driver_.Call("cuMemcpyDtoH_v2", structs[1][i], outputs[i], bytes));
    }
    return status;
  }

 private:
  // Returns the struct with the GPU's addresses.
  absl::StatusOr<std::vector<intptr_t>> Upload(const std::vector<RunField>& fields,
                                               const intptr_t* on_host) const {
    std::vector<intptr_t> words(on_host, on_host + fields.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      const RunField& field = fields[i];
      if (field.kind == RunField::Kind::kScalar) continue;
      SLUICE_RETURN_IF_ERROR(driver_.Call("cuMemAlloc_v2", &words[i], field.bytes + field.align));
      words[i] += -words[i] & (field.align - 1);
      if (field.bytes > 0)
        SLUICE_RETURN_IF_ERROR(driver_.Call("cuMemcpyHtoD_v2", words[i], on_host[i], field.bytes));
    }
    return words;
  }

  const RunRequest& request_;
  Driver driver_;
};

bool FindsGpu() {
  Driver driver;
  if (!driver.Open(kDriverFile).ok() || driver.Find("cuLibraryLoadData") == nullptr) return false;
  const absl::StatusOr<int> gpu = driver.FirstGpu();
  int major = 0;
  return gpu.ok() &&
         driver.Call("cuDeviceGetAttribute", &major, kMajorVersionAttribute, *gpu).ok() &&
         major >= kLeastMajorVersion;
}

}  // namespace

bool HasGpu() {
  const pid_t child = os::ForkTiedChild();
  if (child == 0) {
    alarm(kProbeSeconds);
    _exit(FindsGpu() ? 0 : 1);
  }
  int status = 1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

absl::StatusOr<RunResult> Run(const RunRequest& request) {
  Emulated emulated(request);
  Gpu gpu(request);
  return host::RunWith(request,
                       request.emulate_device ? static_cast<host::Device*>(&emulated) : &gpu);
}

}  // namespace sluice::cuda
