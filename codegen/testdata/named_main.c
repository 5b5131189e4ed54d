#include "codegen/named.h"

_Static_assert(NAMED_CONST_TWICE == -6, "the rule's value reaches later constants");
_Static_assert(NAMED_CONST_LEAST == INT64_MIN, "any value is a valid literal");

int main(void) {
  int8_t y = 0;
  const named_outputs outputs = {&y};
  return named_run(0, &outputs, 0) == NAMED_OK && y == NAMED_CONST_TWICE ? 0 : 1;
}
