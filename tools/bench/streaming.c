#include <stdint.h>

// Multiplies 16 KiB by 128. It is in assembly to fix its length at 1,156 packets: the call, two to
// start, 128 times 9, and the return.
__attribute__((noinline)) void churn(const int8_t* in, int8_t* out) {
  __asm__ volatile(
      "loop0(1f, #128)\n"
      "nop\n"
      "1: v0 = vmem(%0++#1)\n"
      ".rept 7\n"
      "v0.b = vadd(v0.b, v0.b)\n"
      ".endr\n"
      "{ vmem(%1++#1) = v0 }:endloop0\n"
      : "+r"(in), "+r"(out)
      :
      : "v0", "lc0", "sa0", "memory");
}
