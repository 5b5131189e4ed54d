// The constants that save most cycles go to the small fast pool of two_roms.textproto, and the rest
// to flash. Each pool has a section, which a linker script puts in that memory.

#include "digits.h"
#include "example.h"

// The linker defines these around a section whose name is an identifier.
extern const char __start_fast_rom[];
extern const char __stop_fast_rom[];

static _Alignas(DIGITS_RAM_ALIGN) char ram[DIGITS_RAM_SIZE];

int main(int argc, char** argv) {
  int8_t image[DIGITS_INPUT_IMAGE_SIZE];
  int8_t scores[DIGITS_OUTPUT_IDENTITY_SIZE];
  ReadFile(argc > 1 ? argv[1] : NULL, image, sizeof(image));

  Check(digits_run(&(digits_inputs){image}, &(digits_outputs){scores}, &(digits_pools){ram}));
  PrintScores(scores, sizeof(scores));
  printf("  %d bytes of constants in fast_rom, %d in flash\n",
         (int)(__stop_fast_rom - __start_fast_rom), DIGITS_FLASH_CONSTANTS_SIZE);
}
