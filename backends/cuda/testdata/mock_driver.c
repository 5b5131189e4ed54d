// Stands in for libcuda.so.1, and logs what it is asked. The GPU's memory lies at addresses that
// the host cannot use. Every kernel adds 1 to each of `arguments[0]` bytes of `arguments[1]`, into
// `arguments[2]`.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAR_AWAY ((uintptr_t)1 << 60)

static int has_context;

static int setting(const char* name, int otherwise) {
  return getenv(name) != NULL ? atoi(getenv(name)) : otherwise;
}

static char* on_host(uintptr_t address) { return (char*)(address - FAR_AWAY); }

int cuInit(unsigned flags) { return setting("MOCK_INIT", 0); }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  *value = attribute == 75 ? setting("MOCK_MAJOR", 8) : 0;
  return 0;
}
int cuDevicePrimaryCtxRetain(void** context, int device) {
  *context = &has_context;
  return 0;
}
int cuCtxSetCurrent(void* context) {
  has_context = context == &has_context;
  return 0;
}
int cuGetErrorString(int error, const char** text) {
  *text = error == 700 ? "an illegal memory access was encountered" : "another error";
  return 0;
}

int cuMemAlloc_v2(uintptr_t* address, size_t bytes) {
  *address = (uintptr_t)malloc(bytes) + FAR_AWAY;
  return has_context && bytes > 0 ? 0 : 1;
}
int cuMemcpyHtoD_v2(uintptr_t to, const void* from, size_t bytes) {
  memcpy(on_host(to), from, bytes);
  return 0;
}
int cuMemcpyDtoH_v2(void* to, uintptr_t from, size_t bytes) {
  memcpy(to, on_host(from), bytes);
  return 0;
}

int cuLibraryLoadData(void** library, const void* code, void* jit_options, void** jit_values,
                      unsigned jit_count, void* options, void** values, unsigned count) {
  fprintf(stderr, "load %s\n", strstr(code, ".target sm_80") != NULL ? "PTX" : "something else");
  *library = (void*)code;
  return 0;
}
int cuLibraryUnload(void* library) { return 0; }
int cuLibraryGetKernel(void** kernel, void* library, const char* name) {
  char entry[256];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  *kernel = (void*)name;
  return strstr(library, entry) != NULL ? 0 : 500;
}
int cuKernelGetFunction(void** function, void* kernel) {
  *function = kernel;
  return 0;
}
int cuFuncSetAttribute(void* function, int attribute, int value) {
  fprintf(stderr, "attribute %d = %d\n", attribute, value);
  return 0;
}
int cuLaunchKernel(void* function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads_x, unsigned threads_y, unsigned threads_z,
                   unsigned shared_bytes, void* stream, void** arguments, void** extra) {
  fprintf(stderr, "launch %s: %u blocks of %u threads, %u bytes, stream %d\n", (char*)function,
          blocks_x * blocks_y * blocks_z, threads_x * threads_y * threads_z, shared_bytes,
          (int)(intptr_t)stream);
  const uintptr_t from = *(uintptr_t*)arguments[1];
  const uintptr_t to = *(uintptr_t*)arguments[2];
  for (intptr_t i = 0; from > FAR_AWAY && i < *(intptr_t*)arguments[0]; ++i) {
    on_host(to)[i] = (char)(on_host(from)[i] + 1);
  }
  return setting("MOCK_LAUNCH", 0);
}
int cuStreamSynchronize(void* stream) {
  fprintf(stderr, "wait for stream %d\n", (int)(intptr_t)stream);
  return setting("MOCK_WAIT", 0);
}
