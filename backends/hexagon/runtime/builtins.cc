// The functions that LLVM's Hexagon back end calls, and expects a compiler runtime to have.

#include <stddef.h>
#include <stdint.h>

#include "backends/arithmetic/division.h"
#include "backends/arithmetic/soft_float.h"

namespace sluice::arithmetic {

extern "C" {

void* memcpy(void* destination, const void* source, size_t size);

void* __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void* destination, const void* source,
                                                            size_t size) {
  return memcpy(destination, source, size);
}

uint32_t __hexagon_udivsi3(uint32_t a, uint32_t b) { return Divide(a, b).quotient; }
uint32_t __hexagon_umodsi3(uint32_t a, uint32_t b) { return Divide(a, b).remainder; }
uint32_t __hexagon_divsi3(uint32_t a, uint32_t b) { return DivideSigned(a, b).quotient; }
uint32_t __hexagon_modsi3(uint32_t a, uint32_t b) { return DivideSigned(a, b).remainder; }
uint64_t __hexagon_udivdi3(uint64_t a, uint64_t b) { return Divide(a, b).quotient; }
uint64_t __hexagon_umoddi3(uint64_t a, uint64_t b) { return Divide(a, b).remainder; }
uint64_t __hexagon_divdi3(uint64_t a, uint64_t b) { return DivideSigned(a, b).quotient; }
uint64_t __hexagon_moddi3(uint64_t a, uint64_t b) { return DivideSigned(a, b).remainder; }

// Floating-point values travel in the integer registers.
uint32_t __hexagon_divsf3(uint32_t a, uint32_t b) { return SoftSingle::Divide(a, b); }
uint64_t __hexagon_divdf3(uint64_t a, uint64_t b) { return SoftDouble::Divide(a, b); }
uint64_t __hexagon_muldf3(uint64_t a, uint64_t b) { return SoftDouble::Multiply(a, b); }
uint32_t __hexagon_sqrtf(uint32_t a) { return SoftSingle::SquareRoot(a); }

}  // extern "C"

}  // namespace sluice::arithmetic
