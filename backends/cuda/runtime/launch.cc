// The host's side of the runtime. sluice_plugin.h describes its two functions.

#include "backends/cuda/runtime/driver_api.h"
#include "plugins/api/sluice_plugin.h"

namespace sluice::cuda {
namespace {

int32_t StatusOf(int error) { return error == 0 ? 0 : SLUICE_RUNTIME_DEVICE_ERROR - error; }

// A CUDA library belongs to no context, so one serves every thread and GPU.
int LoadOnce(void** loaded, const char* image, void*& library) {
  library = __atomic_load_n(loaded, __ATOMIC_ACQUIRE);
  if (library != nullptr) return 0;
  void* mine = nullptr;
  const int error = cuLibraryLoadData(&mine, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
  if (error != 0) return error;
  if (!__atomic_compare_exchange_n(loaded, &library, mine, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE)) {
    return cuLibraryUnload(mine);  // Another thread was first.
  }
  library = mine;
  return 0;
}

}  // namespace

extern "C" int32_t sluice_launch(void** loaded, const char* image, const char* entry,
                                 intptr_t blocks, intptr_t threads, intptr_t block_bytes,
                                 void** arguments, void* stream) {
  void* library = nullptr;
  void* kernel = nullptr;
  void* function = nullptr;
  int error = LoadOnce(loaded, image, library);
  if (error == 0) error = cuLibraryGetKernel(&kernel, library, entry);
  if (error == 0) error = cuKernelGetFunction(&function, kernel);
  // By default a function may use 48 KiB, less what its kernels declare `__shared__`.
  if (error == 0 && block_bytes > 0) {
    error = cuFuncSetAttribute(function, kMaxDynamicSharedBytes, block_bytes);
  }
  if (error != 0) return StatusOf(error);
  return StatusOf(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, block_bytes, stream,
                                 arguments, nullptr));
}

extern "C" int32_t sluice_finish(void* stream) { return StatusOf(cuStreamSynchronize(stream)); }

}  // namespace sluice::cuda
