#include <stdint.h>

void invert(const int8_t* x, intptr_t count, int8_t* y, intptr_t same_count) {
  for (intptr_t i = 0; i < count; ++i) y[i] = (int8_t)~x[i];
}
