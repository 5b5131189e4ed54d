// Runs riscv.sir on the file `in`, and exits with 0 if it gives the file `out`.

#include "mixer.h"

__asm__(".pushsection .rodata\n.balign 4\nin: .incbin \"in\"\nout: .incbin \"out\"\n.popsection");
extern const int32_t in[];
extern const int32_t out[];

static int32_t results[256 * 32];

// 1 for a wrong status, or 2 and more for the column of a wrong result.
static int Check(void) {
  const mixer_inputs inputs = {.status = -77, .a = in};
  const mixer_outputs outputs = {.b = results};
  if (mixer_run(&inputs, &outputs, 0) != -77) return 1;
  for (int i = 0; i < 256 * 32; ++i) {
    if (results[i] != out[i]) return 2 + i % 32;
  }
  return 0;
}

void _start(void) {
  __asm__ volatile("mv a0, %0\nli a7, 93\necall" : : "r"(Check()));  // Linux's exit.
}
