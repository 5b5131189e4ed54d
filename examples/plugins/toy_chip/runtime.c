// The toy chip's DMA runtime. A real one writes descriptors to its engine; this one keeps them in
// a ring and carries each out when it is waited for, which is the latest that an engine may.

#include <stdint.h>

enum { kRingDescriptors = 8 };

struct descriptor {
  const char* source;
  char* destination;
  intptr_t bytes;
};

struct state {
  struct descriptor ring[kRingDescriptors];
  intptr_t finished;
};

_Static_assert(sizeof(struct state) <= 256, "state_bytes, in toy.textproto");

void toy_copy(struct state* state, intptr_t number, const char* source, intptr_t source_offset,
              char* destination, intptr_t destination_offset, intptr_t bytes) {
  // Nothing survives in a pool between calls.
  if (number == 0) state->finished = 0;
  state->ring[number % kRingDescriptors] =
      (struct descriptor){source + source_offset, destination + destination_offset, bytes};
}

intptr_t toy_wait(struct state* state, intptr_t count, intptr_t submitted) {
  (void)submitted;
  for (; state->finished < count; ++state->finished) {
    const struct descriptor* next = &state->ring[state->finished % kRingDescriptors];
    __builtin_memcpy(next->destination, next->source, next->bytes);
  }
  return 0;
}
