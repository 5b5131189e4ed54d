// --static-pools: the library owns its pools, so the application passes none.

#include "digits.h"
#include "example.h"

int main(int argc, char** argv) {
  int8_t image[DIGITS_INPUT_IMAGE_SIZE];
  int8_t scores[DIGITS_OUTPUT_IDENTITY_SIZE];
  ReadFile(argc > 1 ? argv[1] : NULL, image, sizeof(image));

  const digits_inputs inputs = {.image = image};
  const digits_outputs outputs = {.identity = scores};
  Check(digits_run(&inputs, &outputs, NULL));
  PrintScores(scores, sizeof(scores));
}
