// Kernels for the tests of specialisation.

#include <stdint.h>

typedef struct {
  int32_t count;
  int32_t factor;
} Scale;

// Its array can live in registers only once `count` is known.
static void Apply(const Scale* scale, const int32_t* x, int32_t* y) {
  int32_t held[1024];
#pragma unroll
  for (int32_t i = 0; i < scale->count; ++i) held[i] = x[i] * scale->factor;
#pragma unroll
  for (int32_t i = 0; i < scale->count; ++i) y[i] = held[scale->count - 1 - i];
}

void scale_and_reverse(const Scale* scale, const int32_t* x, int32_t* y) { Apply(scale, x, y); }
