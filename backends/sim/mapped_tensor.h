// What the harnesses of emulated machines do around the call. Addresses fit 32 bits. It is
// freestanding.

#ifndef BACKENDS_SIM_MAPPED_TENSOR_H_
#define BACKENDS_SIM_MAPPED_TENSOR_H_

#include <stdint.h>

namespace sluice::sim {

// A tensor that lives in a pool, wherever sluice_map says.
struct MappedTensor {
  uint32_t field;    // The address of its pointer.
  uint32_t staging;  // Where its bytes are before and after the run.
  uint32_t bytes;
  uint32_t copy_in;
  uint32_t copy_out;
};

// Inlined, to leave alone the stack, whose use by the library is measured.
[[gnu::always_inline]] inline void CopyMapped(uintptr_t array, uint32_t count, bool inwards) {
  const auto* mapped = reinterpret_cast<const volatile MappedTensor*>(array);
  for (; count > 0; --count, ++mapped) {
    if ((inwards ? mapped->copy_in : mapped->copy_out) == 0) continue;
    const uintptr_t tensor = *reinterpret_cast<const volatile uint32_t*>(uintptr_t{mapped->field});
    const uintptr_t staging = mapped->staging;
    const auto* from = reinterpret_cast<const volatile char*>(inwards ? staging : tensor);
    auto* to = reinterpret_cast<volatile char*>(inwards ? tensor : staging);
    for (uint32_t i = 0; i < mapped->bytes; ++i) to[i] = from[i];
  }
}

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_MAPPED_TENSOR_H_
