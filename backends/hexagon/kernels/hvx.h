// HVX vectors, and their loads and stores at any address.

#ifndef BACKENDS_HEXAGON_KERNELS_HVX_H_
#define BACKENDS_HEXAGON_KERNELS_HVX_H_

#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>
#include <stdint.h>

#include "backends/hexagon/kernels/constants.h"

// Loops marked so have trip counts that become constants when the kernel is specialised.
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")
// For long bodies, where LLVM's software pipeliner takes long and only adds spills.
#define AS_WRITTEN _Pragma("clang loop unroll(disable) pipeline(disable)")

namespace sluice::hexagon {

using Vector = HVX_Vector;
using VectorPair = HVX_VectorPair;
using Mask = HVX_VectorPred;
using Word [[gnu::may_alias]] = uint32_t;
using WordPair [[gnu::may_alias]] = uint64_t;

inline int32_t Min(int32_t a, int32_t b) { return a < b ? a : b; }
inline int32_t Max(int32_t a, int32_t b) { return a > b ? a : b; }

// pointer + count, hidden from the optimiser. It would otherwise keep whatever it has loaded or
// computed once, and spill far more than it saves.
template <typename T>
const T* OpaqueOffset(const T* pointer, int32_t count) {
  return reinterpret_cast<const T*>(
      __builtin_HEXAGON_A2_add(reinterpret_cast<intptr_t>(pointer), count * sizeof(T)));
}

// In a loop, keeps what is loaded or computed from `pointer` from being hoisted, and so spilled.
template <typename T>
void PreventHoisting(const T*& pointer) {
  pointer = OpaqueOffset(pointer, 0);
}

// Starts to bring a line into L1, for scalar loads. Any address will do.
inline void Prefetch(const void* address) { __builtin_prefetch(address); }

inline void PrefetchLines(const void* first, int32_t lines, int32_t pitch = kL1LineBytes) {
  ROLLED
  for (int32_t i = 0; i < lines; ++i) Prefetch(static_cast<const uint8_t*>(first) + i * pitch);
}

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): the code generator defines it, as 0 or 1.
extern "C" const bool sluice_has_dma;

// A TLB miss stops the DMA engine until its thread polls, so long kernels poll now and then. The
// simulator knows by the register that nothing reads the status.
inline void KeepDmaGoing() {
  if (sluice_has_dma) asm volatile("r28 = dmpoll" : : : "r28");
}

// vectors[index], for a constant index. A load reaches only 16 vectors around its base, and LLVM
// would compute an address for each one beyond.
inline Vector VectorAt(const Vector* vectors, int32_t index) {
  const int32_t base = (index + 8) & -16;
  return OpaqueOffset(vectors, base)[index - base];
}

inline Vector LoadAligned(const uint8_t* from) { return *reinterpret_cast<const Vector*>(from); }
inline void StoreAligned(uint8_t* to, Vector value) { *reinterpret_cast<Vector*>(to) = value; }

inline Vector Load(const uint8_t* from, bool aligned = false) {
  return aligned ? LoadAligned(from) : *reinterpret_cast<const HVX_UVector*>(from);
}

// The vector at a constant offset from an aligned address. Neighbours share the aligned loads, and
// unlike vmemu, a shift leaves the load slots free and does not stall.
inline Vector LoadShifted(const uint8_t* aligned, int32_t offset) {
  const int32_t shift = offset & (kVectorBytes - 1);
  const Vector low = LoadAligned(aligned + offset - shift);
  if (shift == 0) return low;
  return Q6_V_valign_VVR(LoadAligned(aligned + offset - shift + kVectorBytes), low, shift);
}

inline void Store(uint8_t* to, Vector value, bool aligned = false) {
  if (aligned) return StoreAligned(to, value);
  *reinterpret_cast<HVX_UVector*>(to) = value;
}

inline Vector Half(VectorPair pair, int32_t which) {
  return which == 0 ? Q6_V_lo_W(pair) : Q6_V_hi_W(pair);
}

inline Vector Permute(Vector bytes, Vector control, Network network) {
  if (network == Network::kNone) return bytes;
  return network == Network::kDelta ? Q6_V_vdelta_VV(bytes, control)
                                    : Q6_V_vrdelta_VV(bytes, control);
}

// Selects the first `count` bytes, which is at least 1, or all if it is more than a vector.
inline Mask FirstLanes(int32_t count) { return Q6_Q_vsetq2_R(Min(count, kVectorBytes)); }

// Stores the first `bytes` bytes, from 1 to 128, and touches no others.
inline void StorePart(uint8_t* to, Vector value, int32_t bytes) {
  const auto shift = static_cast<int32_t>(reinterpret_cast<intptr_t>(to));
  const Vector zero = Q6_V_vzero();
  const Vector wanted = Q6_V_vand_QR(Q6_Q_vsetq2_R(bytes), -1);
  const Vector rotated = Q6_V_vlalign_VVR(value, value, shift);
  Q6_vmem_QnRIV(Q6_Q_vcmp_eq_VbVb(Q6_V_vlalign_VVR(wanted, zero, shift), zero), to, rotated);
  Q6_vmem_QnRIV(Q6_Q_vcmp_eq_VbVb(Q6_V_vlalign_VVR(zero, wanted, shift), zero), to + bytes - 1,
                rotated);
}

// Stores what fits before `end`. An output that is written in rising order can take whole vectors
// for short pieces, since each store covers what the one before it spoiled.
inline void StoreBefore(uint8_t* to, Vector value, const uint8_t* end) {
  if (to <= end - kVectorBytes) [[likely]] {
    Store(to, value);
  } else {
    StorePart(to, value, static_cast<int32_t>(end - to));
  }
}

// Out of line, as kernels need it for their last block and not for speed.
[[gnu::noinline]] inline void CopyRows(uint8_t* to, int32_t to_pitch, const uint8_t* from,
                                       int32_t from_pitch, int32_t rows, int32_t bytes) {
  ROLLED
  for (; rows > 0; --rows, to += to_pitch, from += from_pitch) {
    ROLLED
    for (int32_t i = 0; i < bytes; i += kVectorBytes) {
      StorePart(to + i, Load(from + i), Min(bytes - i, kVectorBytes));
    }
  }
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_HVX_H_
