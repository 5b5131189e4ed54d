// The application passes the pools. Nothing survives in a pool between calls, so libraries that run
// one after another share one that suits them all.

#include <string.h>

#include "example.h"
#include "quick.h"
#include "small.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))

static _Alignas(MAX(QUICK_RAM_ALIGN,
                    SMALL_RAM_ALIGN)) char ram[MAX(QUICK_RAM_SIZE, SMALL_RAM_SIZE)];

int main(int argc, char** argv) {
  int8_t image[QUICK_INPUT_IMAGE_SIZE];
  int8_t first[QUICK_OUTPUT_IDENTITY_SIZE];
  int8_t second[SMALL_OUTPUT_IDENTITY_SIZE];
  ReadFile(argc > 1 ? argv[1] : NULL, image, sizeof(image));

  Check(quick_run(&(quick_inputs){image}, &(quick_outputs){first}, &(quick_pools){.ram = ram}));
  Check(small_run(&(small_inputs){image}, &(small_outputs){second}, &(small_pools){.ram = ram}));
  PrintScores(second, sizeof(second));
  return memcmp(first, second, sizeof(first)) != 0;  // Both are the same model.
}
