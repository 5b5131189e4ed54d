// Valid as C99 and as C++, after the headers whose macros might clash.

#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "awkward.h"

int main(void) {
  const int8_t other = 0;
  const int8_t wanted = 42;
  int8_t result = 0;
  awkward_inputs inputs;
  awkward_outputs outputs = {&result, NULL};
  inputs.class_ = 0;
  inputs.int_ = inputs.int_2 = inputs.int_2_2 = inputs.gr_e_2 = &other;
  inputs.input = inputs.input_3d_0 = inputs.linux_ = inputs.int8_t_ = inputs.a = &other;
  inputs.error = &wanted;
  assert(awkward_run(&inputs, &outputs, NULL) == AWKWARD_OK);
  assert(*outputs.stack == wanted);
  assert(1 - AWKWARD_OUTPUT_STACK_ZERO_POINT == 4 && AWKWARD_OUTPUT_STACK_SCALE / 2 == 0.5f);
  return 0;
}
