// Calls the library that stream.sir compiles to, through the CUDA driver API.

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#include "stream.h"

enum { kCount = 100003 };

static float x[kCount], y[kCount];

static void Check(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "%s returned %d\n", call, status);
  exit(1);
}

#define CHECK(call) Check(call, #call)

int main(void) {
  // The library works in whichever context is current.
  CUdevice device;
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));

  for (int i = 0; i < kCount; ++i) x[i] = (float)i;
  CUdeviceptr device_x, device_y;
  CHECK(cuMemAlloc(&device_x, sizeof(x)));
  CHECK(cuMemAlloc(&device_y, sizeof(y)));
  CHECK(cuMemcpyHtoD(device_x, x, sizeof(x)));

  // stream_run waits for the result; stream_launch would only queue the work on a CUstream.
  const stream_inputs inputs = {.n = kCount, .x = (const float*)device_x};
  const stream_outputs outputs = {.y = (float*)device_y};
  CHECK(stream_run(&inputs, &outputs, NULL));

  CHECK(cuMemcpyDtoH(y, device_y, sizeof(y)));
  CHECK(cuMemFree(device_x));
  CHECK(cuMemFree(device_y));
  CHECK(cuDevicePrimaryCtxRelease(device));

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += y[i] != 2 * x[i] + 1;
  printf("%d of %d results are wrong\n", wrong, kCount);
  return wrong != 0;
}
