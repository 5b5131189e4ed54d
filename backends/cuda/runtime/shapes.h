// The constants that the device's runtime is specialised for.

#ifndef BACKENDS_CUDA_RUNTIME_SHAPES_H_
#define BACKENDS_CUDA_RUNTIME_SHAPES_H_

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): the runtime has no C++ library.

namespace sluice::cuda {

inline constexpr int32_t kWarpThreads = 32;
// Of a block's shared memory.
inline constexpr int32_t kSharedAlign = 1024;
// The most that one thread moves at once.
inline constexpr int32_t kVectorBytes = 16;

struct BufferShape {
  int32_t align;  // Of its start, up to kVectorBytes.
  int32_t swizzle;
};

// Rows of bytes, which the threads of a block copy or fill together.
struct TileShape {
  int32_t threads;
  int32_t is_async;
  int32_t element_bytes;
  int32_t element_align;  // What every element's address is a multiple of.
  // The size for which the code is unrolled, or 0. It moves any other too.
  int32_t full_rows;
  int32_t full_width;
  BufferShape source;
  BufferShape destination;
};

struct LoadShape {
  int32_t element_bytes;
  int32_t element_align;
  int32_t is_unsigned;
  int32_t swizzle;
};

}  // namespace sluice::cuda

#endif  // BACKENDS_CUDA_RUNTIME_SHAPES_H_
