// memset and memcpy on vectors, since scalar access to VTCM is slow. They touch no byte outside
// their arguments.

#include <stddef.h>
#include <stdint.h>

#include "backends/hexagon/kernels/hvx.h"

namespace sluice::hexagon {

extern "C" void* memset(void* destination, int value, size_t size) {
  auto* to = static_cast<uint8_t*>(destination);
  const Vector bytes = Q6_Vb_vsplat_R(value);
  ROLLED
  for (; size >= sizeof(Vector); size -= sizeof(Vector), to += sizeof(Vector)) {
    Store(to, bytes);
  }
  if (size > 0) StorePart(to, bytes, size);
  return destination;
}

extern "C" void* memcpy(void* destination, const void* source, size_t size) {
  auto* to = static_cast<uint8_t*>(destination);
  const auto* from = static_cast<const uint8_t*>(source);
  if (size < sizeof(Vector)) {
    ROLLED
    for (size_t i = 0; i < size; ++i) to[i] = from[i];
    return destination;
  }
  const size_t last = size - sizeof(Vector);
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % sizeof(Vector) == 0) {
    ROLLED
    for (size_t i = 0; i < last; i += sizeof(Vector)) StoreAligned(to + i, LoadAligned(from + i));
  } else {
    ROLLED
    for (size_t i = 0; i < last; i += sizeof(Vector)) Store(to + i, Load(from + i));
  }
  Store(to + last, Load(from + last));
  return destination;
}

}  // namespace sluice::hexagon
