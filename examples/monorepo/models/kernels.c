#include <stdint.h>

void brighten_row(const uint8_t* dark, uint8_t* bright) {
  for (int i = 0; i < 8; ++i) bright[i] = dark[i] > 127 ? 255 : 2 * dark[i];
}
