// Each mistake that a caller can make has its own status, and touches nothing.

#include <assert.h>
#include <stddef.h>

#include "mapped.h"
#include "reverse.h"

static _Alignas(64) char ram[4096];
static int32_t a[2][8] = {{1}, {2}};
static int32_t b[2][8];

static int32_t Reverse(intptr_t n, const void* input, void* output, void* pool) {
  return reverse_run(&(reverse_inputs){n, input}, &(reverse_outputs){output},
                     &(reverse_pools){pool});
}

int main(void) {
  const reverse_inputs inputs = {2, a[0]};
  const reverse_outputs outputs = {b[0]};
  assert(reverse_run(&inputs, &outputs, NULL) == REVERSE_ERROR_NULL_POOL);
  assert(reverse_run(NULL, &outputs, &(reverse_pools){ram}) == REVERSE_ERROR_NULL_ARGUMENT);
  assert(reverse_run(&inputs, NULL, &(reverse_pools){ram}) == REVERSE_ERROR_NULL_ARGUMENT);
  assert(Reverse(2, a, b, NULL) == REVERSE_ERROR_NULL_POOL);
  assert(Reverse(2, a, b, ram + REVERSE_RAM_ALIGN / 2) == REVERSE_ERROR_MISALIGNED_POOL);
  assert(Reverse(2, NULL, b, ram) == REVERSE_ERROR_NULL_ARGUMENT);
  assert(Reverse(1, (char*)a + 2, b, ram) == REVERSE_ERROR_MISALIGNED_TENSOR);
  assert(Reverse(-1, a, b, ram) == REVERSE_ERROR_NEGATIVE_EXTENT);
  assert(Reverse(0, NULL, NULL, ram) == REVERSE_OK);
  assert(b[0][0] == 0 && b[1][0] == 0);
  assert(Reverse(2, a, b, ram) == REVERSE_OK && b[0][0] == 4 && b[1][0] == 2);

  mapped_inputs in;
  mapped_outputs out;
  assert(mapped_map_inputs(&in, NULL) == MAPPED_ERROR_NULL_POOL);
  assert(mapped_map_inputs(NULL, &(mapped_pools){ram}) == MAPPED_ERROR_NULL_ARGUMENT);
  assert(mapped_map_inputs(&in, &(mapped_pools){ram}) == MAPPED_OK);
  assert(mapped_map_outputs(&out, &(mapped_pools){ram}) == MAPPED_OK);
  assert(mapped_run(&in, &out, &(mapped_pools){ram + 64}) == MAPPED_ERROR_NOT_MAPPED);
  assert(mapped_run(&in, &out, &(mapped_pools){ram}) == MAPPED_OK);
  return 0;
}
