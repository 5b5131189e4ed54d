#include <stdint.h>

enum { kWidth = 1920, kLanes = 128 };

// One HVX register, at any address. Scalar access to VTCM is slow, so the kernels use whole
// vectors.
typedef uint8_t Vector __attribute__((vector_size(kLanes), aligned(1), may_alias));

#define AT(row, x) (*(Vector*)((row) + (x)))
#define MEAN(a, b) (((a) & (b)) + (((a) ^ (b)) >> 1))
#define SMOOTH(a, b, c) MEAN(MEAN(a, c), b)  // (a + 2b + c) / 4
#define ACROSS(row, x) SMOOTH(AT(row, (x) - 1), AT(row, x), AT(row, (x) + 1))
#define DISTANCE(a, b) (__builtin_elementwise_max(a, b) - __builtin_elementwise_min(a, b))

// The input starts one row above the output, unless that is the top of the frame. The frame's first
// and last rows stand in for those beyond them, and its first and last columns come out black.
__attribute__((always_inline)) static inline void Filter(int finds_edges, const uint8_t* in,
                                                         intptr_t in_rows, uint8_t* out,
                                                         intptr_t rows, intptr_t first_row) {
  for (intptr_t y = 0; y < rows; ++y, out += kWidth) {
    const intptr_t at = y + (first_row > 0);
    const uint8_t* middle = in + at * kWidth;
    const uint8_t* above = at > 0 ? middle - kWidth : middle;
    const uint8_t* below = at + 1 < in_rows ? middle + kWidth : middle;
    AT(out, 0) = AT(out, kWidth - kLanes) = (Vector){0};
    for (int start = 1; start < kWidth - 1; start += kLanes) {
      const int x = start < kWidth - 1 - kLanes ? start : kWidth - 1 - kLanes;
      const Vector top = ACROSS(above, x);
      const Vector bottom = ACROSS(below, x);
      if (finds_edges) {
        const Vector left = SMOOTH(AT(above, x - 1), AT(middle, x - 1), AT(below, x - 1));
        const Vector right = SMOOTH(AT(above, x + 1), AT(middle, x + 1), AT(below, x + 1));
        AT(out, x) = MEAN(DISTANCE(left, right), DISTANCE(top, bottom));
      } else {
        AT(out, x) = SMOOTH(top, ACROSS(middle, x), bottom);
      }
    }
  }
}

void blur(const uint8_t* in, intptr_t in_rows, uint8_t* out, intptr_t rows, intptr_t first_row) {
  Filter(0, in, in_rows, out, rows, first_row);
}

void sobel(const uint8_t* in, intptr_t in_rows, uint8_t* out, intptr_t rows, intptr_t first_row) {
  Filter(1, in, in_rows, out, rows, first_row);
}
