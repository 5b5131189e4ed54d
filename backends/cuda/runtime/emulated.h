// What the emulator gives device code in place of the GPU's instructions. prelude.cuh declares some
// of these again, as it can include nothing of ours.

#ifndef BACKENDS_CUDA_RUNTIME_EMULATED_H_
#define BACKENDS_CUDA_RUNTIME_EMULATED_H_

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): the runtime has no C++ library.
#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

extern "C" {

uint32_t sluice_emulated_thread_index();
uint32_t sluice_emulated_thread_count();
uint32_t sluice_emulated_block_index();
void* sluice_emulated_shared_memory();
void* sluice_emulated_thread_memory(const char* name, intptr_t bytes, intptr_t align);
// Every thread must give the same values in turn. None waits for another.
void sluice_emulated_agree(intptr_t value, intptr_t line);

void sluice_emulated_barrier();
// Waits for those lanes of this warp whose bits are set, and then each has in `all` what all gave.
void sluice_emulated_gather(uint32_t lanes, const void* mine, size_t bytes, void* all);

void sluice_emulated_copy_async(void* to, const void* from, uint32_t bytes);
void sluice_emulated_commit();
void sluice_emulated_wait(uint32_t in_flight);
}

#endif  // BACKENDS_CUDA_RUNTIME_EMULATED_H_
