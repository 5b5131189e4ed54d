// The User DMA runtime, as passes/dma/lower.h describes it. Every descriptor joins one ordered
// chain. The entry points are inlined, so that what is known at compile time folds away, and leave
// the instructions to a few shared functions.

#include <stdint.h>

#include "backends/hexagon/runtime/ring.h"
#include "plugins/api/sluice_plugin.h"

namespace sluice::hexagon {
namespace {

constexpr uint32_t kTwoDimensions = 1U << 24;
constexpr uint32_t kOrdered = 1U << 30;
constexpr uint32_t kDone = 1U << 31;
constexpr uint32_t kWideType = 9;
constexpr uint32_t kErrorStatus = 2;

[[gnu::always_inline]] Descriptor* Slot(const RingConstants* constants, Descriptor* ring,
                                        uintptr_t number) {
  return ring + (number & (constants->descriptors - 1));
}

// Null before the first descriptor.
[[gnu::always_inline]] Descriptor* Tail(const RingConstants* constants, Descriptor* ring,
                                        uintptr_t number) {
  return number == 0 ? nullptr : Slot(constants, ring, number - 1);
}

// Fills the words that every descriptor has, and hands it to the engine.
[[gnu::noinline]] void Submit(Descriptor* descriptor, uint32_t control, uint32_t source,
                              uint32_t destination, Descriptor* tail) {
  descriptor->next = 0;
  descriptor->control = control;
  descriptor->source = source;
  descriptor->destination = destination;
  asm volatile("release(%0):at" : : "r"(descriptor) : "memory");
  if (tail == nullptr) [[unlikely]] {
    asm volatile("dmstart(%0)" : : "r"(descriptor) : "memory");
  } else {
    asm volatile("dmlink(%0, %1)" : : "r"(tail), "r"(descriptor) : "memory");
  }
}

[[gnu::always_inline]] intptr_t Reset() {
  uint32_t status;
  asm volatile("%0 = dmpause" : "=r"(status) : : "memory");
  return SLUICE_RUNTIME_DMA_ERROR;
}

// `descriptor` is null to wait for the whole chain, which needs no load.
[[gnu::noinline]] intptr_t Await(const volatile Descriptor* descriptor) {
  uint32_t status;
  if (descriptor == nullptr) {
    asm volatile("%0 = dmwait" : "=r"(status) : : "memory");
    return status & kErrorStatus ? Reset() : 0;
  }
  while (!(descriptor->control & kDone)) {
    asm volatile("%0 = dmpoll" : "=r"(status) : : "memory");
    if (status & kErrorStatus) return Reset();
  }
  asm volatile("" : : : "memory");
  return 0;
}

}  // namespace

extern "C" {

[[gnu::always_inline]] void sluice_dma_1d(const RingConstants* constants, Descriptor* ring,
                                          intptr_t number, const char* source,
                                          intptr_t source_offset, char* destination,
                                          intptr_t destination_offset, intptr_t bytes) {
  Submit(Slot(constants, ring, number), kOrdered | bytes,
         reinterpret_cast<uintptr_t>(source + source_offset),
         reinterpret_cast<uintptr_t>(destination + destination_offset),
         Tail(constants, ring, number));
}

[[gnu::always_inline]] void sluice_dma_2d(const RingConstants* constants, Descriptor* ring,
                                          intptr_t number, const char* source,
                                          intptr_t source_offset, char* destination,
                                          intptr_t destination_offset, uintptr_t width,
                                          uintptr_t rows, uintptr_t source_stride,
                                          uintptr_t destination_stride) {
  Descriptor* descriptor = Slot(constants, ring, number);
  uint32_t control = kOrdered | kTwoDimensions;
  if (constants->wide) {
    control |= destination_stride;
    descriptor->type = kWideType;
    descriptor->size = width | rows << 24;
    descriptor->strides = rows >> 8 | source_stride << 8;
  } else {
    descriptor->type = 0;
    descriptor->size = width | rows << 16;
    descriptor->strides = source_stride | destination_stride << 16;
  }
  descriptor->reserved = 0;
  Submit(descriptor, control, reinterpret_cast<uintptr_t>(source + source_offset),
         reinterpret_cast<uintptr_t>(destination + destination_offset),
         Tail(constants, ring, number));
}

[[gnu::always_inline]] intptr_t sluice_dma_wait(const RingConstants* constants, Descriptor* ring,
                                                intptr_t count, intptr_t submitted) {
  return Await(count == submitted ? nullptr : Slot(constants, ring, count - 1));
}

}  // extern "C"

}  // namespace sluice::hexagon
