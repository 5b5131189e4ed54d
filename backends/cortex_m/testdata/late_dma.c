// An application's DMA functions, which move nothing until a wait forces them to.

#include <stdint.h>
#include <string.h>

#define RING 3

static struct {
  intptr_t source, destination, width, rows, source_stride, destination_stride;
} ring[RING];
static int started;
static int ended;

void board_dma_start(intptr_t source, intptr_t destination, intptr_t width, intptr_t rows,
                     intptr_t source_stride, intptr_t destination_stride) {
  if (started - ended == RING || rows > 40) __builtin_trap();
  ring[started++ % RING] =
      (__typeof__(ring[0])){source, destination, width, rows, source_stride, destination_stride};
}

intptr_t board_dma_wait(intptr_t in_flight) {
#ifdef FAIL
  return 5;
#endif
  for (; started - ended > in_flight; ++ended) {
    const __typeof__(ring[0]) next = ring[ended % RING];
    for (intptr_t row = 0; row < next.rows; ++row) {
      memcpy((char*)next.destination + row * next.destination_stride,
             (char*)next.source + row * next.source_stride, next.width);
    }
  }
  return 0;
}
