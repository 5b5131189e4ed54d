// Classifies one image of a digit.

#include "digits.h"
#include "startup.h"

// It stands in for a sensor.
__asm__(".pushsection .rodata\nsample: .incbin \"" SAMPLE "\"\n.popsection");
extern const int8_t sample[DIGITS_INPUT_IMAGE_SIZE];

static _Alignas(DIGITS_SRAM_ALIGN) char sram[DIGITS_SRAM_SIZE];

int main(void) {
  int8_t scores[DIGITS_OUTPUT_IDENTITY_SIZE];
  const digits_inputs inputs = {.image = sample};
  const digits_outputs outputs = {.identity = scores};
  const digits_pools pools = {.sram = sram};
  if (digits_run(&inputs, &outputs, &pools) != DIGITS_OK) return 1;

  int best = 0;
  for (int i = 1; i < DIGITS_OUTPUT_IDENTITY_SIZE; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  const float probability =
      (scores[best] - DIGITS_OUTPUT_IDENTITY_ZERO_POINT) * DIGITS_OUTPUT_IDENTITY_SCALE;
  const char digit[] = {(char)('0' + best), '\n', '\0'};
  Print(probability > 0.5f ? "the digit is " : "the digit may be ");
  Print(digit);
  return 0;
}
