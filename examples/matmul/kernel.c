#include <stdint.h>

// Each array arrives as a pointer, its two extents, and the bytes from one row to the next.
void multiply_add(const int8_t* a, intptr_t a_rows, intptr_t a_columns, intptr_t a_stride,
                  const int8_t* b, intptr_t b_rows, intptr_t b_columns, intptr_t b_stride,
                  int32_t* sum, intptr_t rows, intptr_t columns, intptr_t sum_stride) {
  for (intptr_t i = 0; i < rows; ++i) {
    int32_t* row = (int32_t*)((char*)sum + i * sum_stride);
    for (intptr_t p = 0; p < a_columns; ++p) {
      for (intptr_t j = 0; j < columns; ++j) row[j] += a[i * a_stride + p] * b[p * b_stride + j];
    }
  }
}
