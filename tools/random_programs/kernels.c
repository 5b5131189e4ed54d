// The kernels that generated programs call, for rows of 256 bytes. Each result depends on all that
// the kernel reads.

#include <stdint.h>

enum { ROW = 256 };

static uint32_t hash_rows(uint32_t hash, const int8_t* rows, intptr_t count, intptr_t stride) {
  for (intptr_t r = 0; r < count; ++r) {
    for (int i = 0; i < ROW; ++i) hash = hash * 31 + (uint8_t)rows[r * stride + i];
  }
  return hash;
}

static void write_rows(uint32_t hash, int8_t* rows, intptr_t count, intptr_t stride) {
  for (intptr_t r = 0; r < count; ++r) {
    for (int i = 0; i < ROW; ++i) {
      hash = hash * 1664525 + 1013904223;
      rows[r * stride + i] = (int8_t)(hash >> 24);
    }
  }
}

void map(const int8_t* in, intptr_t in_rows, intptr_t in_stride, int8_t* out, intptr_t out_rows,
         intptr_t out_stride, intptr_t scalar) {
  write_rows(hash_rows((uint32_t)scalar, in, in_rows, in_stride), out, out_rows, out_stride);
}

void mix(const int8_t* a, intptr_t a_rows, const int8_t* b, intptr_t b_rows, int8_t* out,
         intptr_t out_rows) {
  write_rows(hash_rows(hash_rows(1, a, a_rows, ROW), b, b_rows, ROW), out, out_rows, ROW);
}

void update(const int8_t* in, intptr_t in_rows, intptr_t in_stride, int8_t* rows, intptr_t count,
            intptr_t stride) {
  write_rows(hash_rows(hash_rows(2, in, in_rows, in_stride), rows, count, stride), rows, count,
             stride);
}

intptr_t reduce(const int8_t* in, intptr_t rows, intptr_t stride, int8_t* scratch) {
  write_rows(hash_rows(3, in, rows, stride), scratch, 1, ROW);
  return (uint8_t)scratch[ROW - 1];
}

void words(int32_t* values, intptr_t count) {
  for (intptr_t i = 0; i < count; ++i) values[i] ^= (int32_t)(i + 1) * 257;
}
