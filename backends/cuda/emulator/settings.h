// The emulator is a shared library that stands in for the CUDA driver. These are its other
// functions.

#ifndef BACKENDS_CUDA_EMULATOR_SETTINGS_H_
#define BACKENDS_CUDA_EMULATOR_SETTINGS_H_

#include <cstdint>

#include "sluice_plugin.h"

namespace sluice::cuda {

struct EmulatorSettings {
  void* library = nullptr;        // From dlopen: it defines the entries.
  int32_t dma = SLUICE_DMA_LATE;  // There is no timing model, so SLUICE_DMA_TIMED is late too.
  uint64_t seed = 0;
};

extern "C" void sluice_emulator_set_up(const EmulatorSettings* settings);
// After a fault at this address: what a thread did there, or "" if it is no memory of the
// emulator's.
extern "C" const char* sluice_emulator_describe(uintptr_t address);

}  // namespace sluice::cuda

#endif  // BACKENDS_CUDA_EMULATOR_SETTINGS_H_
