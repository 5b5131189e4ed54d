#include <stdint.h>

// The application's DMA functions take addresses as integers.
extern "C" [[gnu::always_inline]] intptr_t sluice_address(const char* view) {
  return reinterpret_cast<intptr_t>(view);
}
