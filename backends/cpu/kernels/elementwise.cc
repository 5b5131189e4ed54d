// Kernels on bytes that have a shorter way than a formula's. An output may be the same view as an
// input.

#include "backends/cpu/kernels/vectors.h"

namespace sluice::cpu {
namespace {

// Of the 2^(kBit + 1) entries at `table`. Each of an index's high bits chooses between two halves.
template <int kBit = 7>
SLUICE_INLINE Bytes LookUp(const char* table, UnsignedBytes indices) {
  if constexpr (kBit < 4) {
    return LookUp16(table, indices & 15);
  } else {
    const Bytes low = LookUp<kBit - 1>(table, indices);
    const Bytes high = LookUp<kBit - 1>(table + (1 << kBit), indices);
    return (indices & uint8_t{1 << kBit}) != 0 ? high : low;
  }
}

SLUICE_INLINE Words Term(const AddConstants::Operand& operand, const char* from) {
  const auto x = Convert<Words>(Load<Vector<int8_t, kLanes>>(from));
  const auto [multiplier, shift] = operand.scale;
  // The larger of the two scales is a half, whose product is exact.
  if (multiplier == 1 << 30 && shift == 0) return (x - operand.zero_point) << (kAddShift - 1);
  return RescaleSmall((x - operand.zero_point) << kAddShift, Splat(multiplier), Splat(-shift),
                      /*rounds_negatives=*/true);
}

SLUICE_INLINE Bytes Add(const AddConstants& c, const char* a, const char* b) {
  Words sums[4];
  UNROLLED
  for (int i = 0; i < 4; ++i) {
    const Words x = Term(c.a, a + i * kLanes);
    const Words y = Term(c.b, b + i * kLanes);
    sums[i] = RescaleSmall(c.subtracts != 0 ? x - y : x + y, Splat(c.scale.multiplier),
                           Splat(-c.scale.shift), c.finish.min < c.finish.zero_point);
  }
  return Finished(sums, c.finish);
}

}  // namespace

extern "C" void SLUICE_KERNEL(add)(const AddConstants* c, const char* a, intptr_t count,
                                   const char* b, intptr_t, char* output, intptr_t) {
  intptr_t i = 0;
  ROLLED
  for (; i + kVectorBytes <= count; i += kVectorBytes) {
    Store(output + i, Add(*c, a + i, b + i));
  }
  if (i == count) return;
  const auto x = LoadFirst<Bytes>(a + i, count - i);
  const auto y = LoadFirst<Bytes>(b + i, count - i);
  StoreFirst(output + i,
             Add(*c, reinterpret_cast<const char*>(&x), reinterpret_cast<const char*>(&y)),
             count - i);
}

extern "C" void SLUICE_KERNEL(lookup)(const portable::LookupConstants*, const char* input,
                                      intptr_t count, const char* table, char* output, intptr_t) {
  ROLLED
  for (intptr_t i = 0; i < count; i += kVectorBytes) {
    StoreFirst(output + i, LookUp(table, LoadFirst<UnsignedBytes>(input + i, count - i)),
               count - i);
  }
}

}  // namespace sluice::cpu
