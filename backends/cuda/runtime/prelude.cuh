// What every linked .cu file starts with, in place of the CUDA toolkit's headers. The file is
// compiled for the GPU, with __CUDA_ARCH__ defined, and for emulation as plain C++ without it.

#include <stddef.h>
#include <stdint.h>

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#ifdef __CUDA_ARCH__

#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define printf __builtin_printf

namespace sluice::detail {

__device__ inline unsigned thread_index() { return __nvvm_read_ptx_sreg_tid_x(); }
__device__ inline unsigned thread_count() { return __nvvm_read_ptx_sreg_ntid_x(); }
__device__ inline uint32_t shuffle(unsigned lanes, uint32_t word, unsigned source) {
  return __nvvm_shfl_sync_idx_i32(lanes, word, source, 31);
}
__device__ inline float exp2(float x) { return __nvvm_ex2_approx_f(x); }
__device__ inline float log2(float x) { return __nvvm_lg2_approx_f(x); }
__device__ inline float rsqrt(float x) { return __nvvm_rsqrt_approx_f(x); }

}  // namespace sluice::detail

__device__ inline void __syncwarp(unsigned lanes = ~0U) { __nvvm_bar_warp_sync(lanes); }
__device__ inline size_t __cvta_generic_to_shared(const void* address) {
  return (size_t)(const __attribute__((address_space(3))) void*)address;
}

#else

#define __device__
#define __host__
#define __shared__ static  // Blocks run one after another.

extern "C" {
__attribute__((format(printf, 1, 2))) int printf(const char* format, ...);
uint32_t sluice_emulated_thread_index();
uint32_t sluice_emulated_thread_count();
void sluice_emulated_barrier();
void sluice_emulated_gather(uint32_t lanes, const void* mine, size_t bytes, void* all);
}

namespace sluice {

// For the portable twin of an instruction that a whole warp makes: each lane gets what all gave.
template <typename T>
void gather_warp(const T& mine, T (&all)[32]) {
  sluice_emulated_gather(~0U, &mine, sizeof(T), all);
}

namespace detail {

inline unsigned thread_index() { return sluice_emulated_thread_index(); }
inline unsigned thread_count() { return sluice_emulated_thread_count(); }
inline uint32_t shuffle(unsigned lanes, uint32_t word, unsigned source) {
  uint32_t all[32] = {};
  sluice_emulated_gather(lanes, &word, sizeof word, all);
  return all[source];
}
inline float exp2(float x) { return __builtin_exp2f(x); }
inline float log2(float x) { return __builtin_log2f(x); }
inline float rsqrt(float x) { return 1 / __builtin_sqrtf(x); }

}  // namespace detail
}  // namespace sluice

inline void __syncthreads() { sluice_emulated_barrier(); }
inline void __syncwarp(unsigned lanes = ~0U) { sluice::detail::shuffle(lanes, 0, 0); }

#endif

struct uint3 {
  unsigned x, y, z;
};
#define threadIdx (uint3{sluice::detail::thread_index(), 0, 0})
#define blockDim (uint3{sluice::detail::thread_count(), 1, 1})
constexpr int warpSize = 32;

__device__ inline float fabsf(float x) { return __builtin_fabsf(x); }
__device__ inline float fminf(float a, float b) { return __builtin_fminf(a, b); }
__device__ inline float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
__device__ inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
__device__ inline float sqrtf(float x) { return __builtin_sqrtf(x); }
// The GPU approximates these, so their last bits differ from the CPU's.
__device__ inline float rsqrtf(float x) { return sluice::detail::rsqrt(x); }
__device__ inline float exp2f(float x) { return sluice::detail::exp2(x); }
__device__ inline float __log2f(float x) { return sluice::detail::log2(x); }
__device__ inline float __expf(float x) { return exp2f(x * 1.44269504F); }
__device__ inline float __logf(float x) { return __log2f(x) * 0.693147181F; }

// These move values of 32 bits, across the whole width of a warp.
template <typename T>
__device__ T __shfl_sync(unsigned lanes, T value, int source) {
  const uint32_t word = __builtin_bit_cast(uint32_t, value);
  return __builtin_bit_cast(T, sluice::detail::shuffle(lanes, word, source & 31));
}
template <typename T>
__device__ T __shfl_xor_sync(unsigned lanes, T value, int mask) {
  return __shfl_sync(lanes, value, threadIdx.x ^ mask);
}
template <typename T>
__device__ T __shfl_down_sync(unsigned lanes, T value, unsigned delta) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(lanes, value, lane + delta < 32 ? lane + delta : lane);
}
template <typename T>
__device__ T __shfl_up_sync(unsigned lanes, T value, unsigned delta) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(lanes, value, lane >= delta ? lane - delta : lane);
}

namespace sluice {

// Where a tile with `swizzle kBytes` keeps the byte that would be at `offset` from its start. It
// works on an address too, as such a tile is aligned to the whole pattern.
template <int kBytes, typename Integer>
__device__ constexpr Integer swizzle(Integer offset) {
  static_assert(kBytes == 32 || kBytes == 64 || kBytes == 128);
  return offset ^ (offset >> 3 & (kBytes - 16));
}

// Elements of the types f16 and bf16 reach a kernel as their bits. Narrowing rounds to nearest
// even.
__device__ inline float from_f16(uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }
__device__ inline uint16_t to_f16(float value) {
  return __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
}
__device__ inline float from_bf16(uint16_t bits) {
  return __builtin_bit_cast(float, uint32_t{bits} << 16);
}
__device__ inline uint16_t to_bf16(float value) {
#ifdef __CUDA_ARCH__
  return __builtin_bit_cast(uint16_t, static_cast<__bf16>(value));
#else
  const uint32_t bits = __builtin_bit_cast(uint32_t, value);
  return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}

}  // namespace sluice
