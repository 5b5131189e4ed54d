#include <stdint.h>
#include <string.h>

void start_copy(intptr_t source, intptr_t destination, intptr_t width, intptr_t rows,
                intptr_t source_stride, intptr_t destination_stride) {
  memcpy((void*)destination, (const void*)source, width);
}

intptr_t wait_for_copies(intptr_t in_flight) { return 0; }
