// The chip's two DMA functions, over a mock engine. It spoils a copy's destination at the start and
// moves the bytes only when a wait forces it to, so a missing or a late wait gives wrong results.
// Its one ring serves one thread.

#include <stdint.h>

enum { kRingDescriptors = 4 };  // As in chip.textproto.

struct descriptor {
  const uint8_t* source;
  uint8_t* destination;
  intptr_t width, rows, source_stride, destination_stride;
};

static struct descriptor ring[kRingDescriptors];
static uintptr_t started;
static uintptr_t finished;

static void Move(const struct descriptor* copy, uint8_t flipped_bits) {
  for (intptr_t row = 0; row < copy->rows; ++row) {
    const uint8_t* from = copy->source + row * copy->source_stride;
    uint8_t* to = copy->destination + row * copy->destination_stride;
    for (intptr_t i = 0; i < copy->width; ++i) to[i] = from[i] ^ flipped_bits;
  }
}

// A real one writes the descriptor to its engine.
void chip_dma_start(intptr_t source, intptr_t destination, intptr_t width, intptr_t rows,
                    intptr_t source_stride, intptr_t destination_stride) {
  if (started - finished == kRingDescriptors) __builtin_trap();
  struct descriptor* copy = &ring[started++ % kRingDescriptors];
  *copy = (struct descriptor){(const uint8_t*)source, (uint8_t*)destination, width, rows,
                              source_stride,          destination_stride};
  Move(copy, 0xA5);
}

// A real one polls its engine, or sleeps until its interrupt.
intptr_t chip_dma_wait(intptr_t in_flight) {
  while (started - finished > (uintptr_t)in_flight) Move(&ring[finished++ % kRingDescriptors], 0);
  return 0;
}
