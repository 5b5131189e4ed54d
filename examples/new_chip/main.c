// Classifies one image of a digit. Two of Linux's system calls stand in for a board, so that QEMU's
// user mode can run it.

#include "digits.h"

__asm__(
    ".pushsection .rodata\n"
    "sample: .incbin \"" SAMPLES
    "/input.bin\"\n"
    "expected: .incbin \"" SAMPLES
    "/expected.bin\"\n"
    ".popsection");
extern const int8_t sample[DIGITS_INPUT_IMAGE_SIZE];
extern const int8_t expected[DIGITS_OUTPUT_IDENTITY_SIZE];

static _Alignas(DIGITS_SCRATCH_ALIGN) char scratch[DIGITS_SCRATCH_SIZE];
static _Alignas(DIGITS_RAM_ALIGN) char ram[DIGITS_RAM_SIZE];

enum { kWrite = 64, kExit = 93 };

static void SystemCall(intptr_t number, intptr_t first, const void* second, intptr_t third) {
  register intptr_t a0 __asm__("a0") = first;
  register const void* a1 __asm__("a1") = second;
  register intptr_t a2 __asm__("a2") = third;
  register intptr_t a7 __asm__("a7") = number;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
}

#define PRINT(text) SystemCall(kWrite, 1, text, sizeof(text) - 1)

static int Classify(void) {
  int8_t scores[DIGITS_OUTPUT_IDENTITY_SIZE];
  const digits_inputs inputs = {.image = sample};
  const digits_outputs outputs = {.identity = scores};
  const digits_pools pools = {.scratch = scratch, .ram = ram};
  if (digits_run(&inputs, &outputs, &pools) != DIGITS_OK) {
    PRINT("the run failed\n");
    return 1;
  }
  for (int i = 0; i < DIGITS_OUTPUT_IDENTITY_SIZE; ++i) {
    if (scores[i] == expected[i]) continue;
    PRINT("the scores are wrong\n");
    return 1;
  }
  PRINT("the scores are as expected\n");
  return 0;
}

void _start(void) { SystemCall(kExit, Classify(), 0, 0); }
