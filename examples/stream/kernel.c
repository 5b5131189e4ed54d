#include <stdint.h>

// One HVX register. Scalar access to VTCM is slow, so the kernel uses whole vectors.
typedef uint32_t Vector __attribute__((vector_size(128), may_alias));

void accumulate(const int32_t* row, int32_t* sum) {
  for (int i = 0; i < 1024 / 32; ++i) ((Vector*)sum)[i] += ((const Vector*)row)[i];
}
