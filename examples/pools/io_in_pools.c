// --io-in-pools: the input and the output live in the pool, where other tensors reuse their space.

#include "digits.h"
#include "example.h"

static _Alignas(DIGITS_RAM_ALIGN) char ram[DIGITS_RAM_SIZE];

int main(int argc, char** argv) {
  const digits_pools pools = {.ram = ram};
  digits_inputs inputs;
  digits_outputs outputs;
  Check(digits_map_inputs(&inputs, &pools));
  Check(digits_map_outputs(&outputs, &pools));

  // A run overwrites its input, so write it afresh for each.
  ReadFile(argc > 1 ? argv[1] : NULL, inputs.image, DIGITS_INPUT_IMAGE_SIZE);
  Check(digits_run(&inputs, &outputs, &pools));
  PrintScores(outputs.identity, DIGITS_OUTPUT_IDENTITY_SIZE);
}
