// The GPU's instructions that the runtime uses, or the emulator's stand-ins.

#ifndef BACKENDS_CUDA_RUNTIME_INSTRUCTIONS_H_
#define BACKENDS_CUDA_RUNTIME_INSTRUCTIONS_H_

#include "backends/cuda/runtime/emulated.h"
#include "backends/cuda/runtime/shapes.h"

#ifdef __NVPTX__

extern "C"
    __attribute__((address_space(3), aligned(sluice::cuda::kSharedAlign))) char sluice_shared[];

namespace sluice::cuda {

inline uint32_t ThreadIndex() { return __nvvm_read_ptx_sreg_tid_x(); }
inline uint32_t BlockIndex() { return __nvvm_read_ptx_sreg_ctaid_x(); }
inline void* SharedMemory() { return (char*)sluice_shared; }  // NOLINT(google-readability-casting)
inline void Barrier() { __syncthreads(); }
inline void Agree(intptr_t, intptr_t) {}

template <int kBytes>
void CopyAsync(char* to, const char* from) {
  // NOLINTBEGIN(google-readability-casting): no other cast changes the address space.
  auto* shared = (__attribute__((address_space(3))) void*)to;
  const auto* global = (const __attribute__((address_space(1))) void*)from;
  // NOLINTEND(google-readability-casting)
  // Only the widest can pass by the L1 cache.
  if constexpr (kBytes == 16) __nvvm_cp_async_cg_shared_global_16(shared, global);
  if constexpr (kBytes == 8) __nvvm_cp_async_ca_shared_global_8(shared, global);
  if constexpr (kBytes == 4) __nvvm_cp_async_ca_shared_global_4(shared, global);
}
inline void Commit() { __nvvm_cp_async_commit_group(); }
// The count is a constant once the caller is specialised.
inline void Wait(int32_t in_flight) {
  asm volatile("cp.async.wait_group %0;" ::"n"(in_flight) : "memory");
}

}  // namespace sluice::cuda

#else

namespace sluice::cuda {

inline uint32_t ThreadIndex() { return sluice_emulated_thread_index(); }
inline uint32_t BlockIndex() { return sluice_emulated_block_index(); }
inline void* SharedMemory() { return sluice_emulated_shared_memory(); }
inline void Barrier() { sluice_emulated_barrier(); }
inline void Agree(intptr_t value, intptr_t line) { sluice_emulated_agree(value, line); }

template <int kBytes>
void CopyAsync(char* to, const char* from) {
  sluice_emulated_copy_async(to, from, kBytes);
}
inline void Commit() { sluice_emulated_commit(); }
inline void Wait(int32_t in_flight) { sluice_emulated_wait(in_flight); }

}  // namespace sluice::cuda

#endif

#endif  // BACKENDS_CUDA_RUNTIME_INSTRUCTIONS_H_
