// The kernels that the loops in this folder call.

#include <stdint.h>

enum { kTile = 256 };

void inc(const int8_t* x, int8_t* y) {
  for (int i = 0; i < kTile; ++i) y[i] = (int8_t)(x[i] + 1);
}

void sub(const int8_t* x, const int8_t* y, int8_t* z) {
  for (int i = 0; i < kTile; ++i) z[i] = (int8_t)(x[i] - y[i]);
}

void mix(const int8_t* x, int8_t* sum) {
  for (int i = 0; i < kTile; ++i) sum[i] = (int8_t)(sum[i] * 3 + x[i]);
}

intptr_t first(const int8_t* x) { return x[0]; }

intptr_t checked_inc(const int8_t* x, int8_t* y, intptr_t status) {
  inc(x, y);
  return status;
}
