// The part of the CUDA driver's interface that a library calls. Handles are plain pointers here.

#ifndef BACKENDS_CUDA_RUNTIME_DRIVER_API_H_
#define BACKENDS_CUDA_RUNTIME_DRIVER_API_H_

namespace sluice::cuda {

inline constexpr int kMaxDynamicSharedBytes = 8;  // An attribute of a function.

}  // namespace sluice::cuda

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuLibraryLoadData(void** library, const void* code, void* jit_options, void** jit_values,
                      unsigned jit_count, void* options, void** values, unsigned count);
int cuLibraryUnload(void* library);
int cuLibraryGetKernel(void** kernel, void* library, const char* name);
int cuKernelGetFunction(void** function, void* kernel);
int cuFuncSetAttribute(void* function, int attribute, int value);
int cuLaunchKernel(void* function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads_x, unsigned threads_y, unsigned threads_z,
                   unsigned shared_bytes, void* stream, void** arguments, void** extra);
int cuStreamSynchronize(void* stream);
int cuGetErrorString(int error, const char** text);
}
// NOLINTEND(readability-identifier-naming)

#endif  // BACKENDS_CUDA_RUNTIME_DRIVER_API_H_
