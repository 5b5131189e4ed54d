// --external-constants: the weights are in a file, which the application loads and passes.

#include "digits.h"
#include "example.h"

static _Alignas(DIGITS_RAM_ALIGN) char ram[DIGITS_RAM_SIZE];
static _Alignas(DIGITS_RAM_CONSTANTS_ALIGN) char weights[DIGITS_RAM_CONSTANTS_SIZE];

int main(int argc, char** argv) {
  int8_t image[DIGITS_INPUT_IMAGE_SIZE];
  int8_t scores[DIGITS_OUTPUT_IDENTITY_SIZE];
  ReadFile(argc > 1 ? argv[1] : NULL, image, sizeof(image));
  ReadFile("digits_ram_constants.bin", weights, sizeof(weights));

  const digits_pools pools = {.ram = ram, .ram_constants = weights};
  Check(digits_run(&(digits_inputs){image}, &(digits_outputs){scores}, &pools));
  PrintScores(scores, sizeof(scores));
}
