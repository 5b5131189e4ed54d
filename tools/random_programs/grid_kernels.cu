// The kernels that generated programs call on a GPU, for rows of 64 bytes. Every thread reads all
// of the inputs, and writes other bytes than it would copy. None has a barrier, which could hide a
// missing one.

namespace {

constexpr int kRow = 64;

__device__ uint32_t hash_rows(uint32_t hash, const int8_t* rows, intptr_t count, intptr_t stride) {
  for (intptr_t r = 0; r < count; ++r) {
#pragma nounroll
    for (int i = 0; i < kRow; ++i) hash = hash * 31 + static_cast<uint8_t>(rows[r * stride + i]);
  }
  return hash;
}

__device__ void write_rows(uint32_t hash, bool mixes, int8_t* rows, intptr_t count,
                           intptr_t stride) {
#pragma nounroll
  for (intptr_t i = count * kRow - 1 - threadIdx.x; i >= 0; i -= blockDim.x) {
    int8_t& byte = rows[i / kRow * stride + i % kRow];
    const auto sum = static_cast<uint32_t>(hash + i * 257 + (mixes ? byte : 0));
    byte = static_cast<int8_t>(sum * 2654435761U >> 24);
  }
}

}  // namespace

#define KERNEL extern "C" __device__ __attribute__((noinline))

KERNEL void map(const int8_t* in, intptr_t in_rows, intptr_t in_stride, int8_t* out,
                intptr_t out_rows, intptr_t out_stride, intptr_t scalar) {
  const bool in_place = in == out && in_rows > 0;
  write_rows(in_place ? scalar : hash_rows(scalar, in, in_rows, in_stride), in_place, out, out_rows,
             out_stride);
}

KERNEL void mix(const int8_t* a, intptr_t a_rows, const int8_t* b, intptr_t b_rows, int8_t* out,
                intptr_t out_rows) {
  write_rows(hash_rows(hash_rows(1, a, a_rows, kRow), b, b_rows, kRow), false, out, out_rows, kRow);
}

KERNEL void update(const int8_t* in, intptr_t in_rows, intptr_t in_stride, int8_t* rows,
                   intptr_t count, intptr_t stride) {
  write_rows(hash_rows(2, in, in_rows, in_stride), true, rows, count, stride);
}

KERNEL intptr_t reduce(const int8_t* in, intptr_t rows, intptr_t stride, int8_t* scratch) {
  const uint32_t hash = hash_rows(3, in, rows, stride);
  write_rows(hash, false, scratch, 1, kRow);
  return hash % 251;
}

KERNEL void words(int32_t* values, intptr_t count) {
#pragma nounroll
  for (intptr_t i = count - 1 - threadIdx.x; i >= 0; i -= blockDim.x)
    values[i] ^= static_cast<int32_t>(i + 1) * 257;
}
