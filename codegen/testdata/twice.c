#include <stdint.h>

void twice(const int32_t* x, int32_t* y) {
  for (int i = 0; i < 8; ++i) y[i] = (int32_t)(2U * x[i]);
}
