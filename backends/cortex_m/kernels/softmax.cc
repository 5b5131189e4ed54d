// Softmax, with the operands of the portable one.

#include "backends/portable/kernels/softmax.h"

#include "backends/cortex_m/kernels/common.h"

namespace sluice::cortex_m {
namespace {

using portable::kLargeSum;
using portable::kSumIntegerBits;

SLUICE_INLINE int32_t Largest(const int8_t* row, intptr_t total) {
  const intptr_t rest = total % kBytes;
  int32_t largest = INT8_MIN;
  if (rest != 0) largest = LargestByte(LoadBytes(row + total - rest, rest), rest, largest);
  if (total < kBytes) return largest;
  Bytes maxima = LoadBytes(row, kBytes);
#pragma nounroll
  for (intptr_t i = kBytes; i < total - rest; i += kBytes) {
    maxima = MaxBytes(maxima, LoadBytes(row + i, kBytes));
  }
  return LargestByte(maxima, kBytes, largest);
}

// Calls `visit(index, exponentials, count)` for each kLanes elements of a row.
template <typename Visit>
SLUICE_INLINE void ForEachExponential(const int8_t* row, intptr_t total, const int32_t* table,
                                      int32_t largest, const Visit& visit) {
  constexpr intptr_t kBatch = 4;
  ForEachRun(total, kBatch, [&](intptr_t start, intptr_t count) {
    Lanes values[kBatch / kLanes];
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count; i += kLanes) values[i] = LoadLanes(row + start + i, count);
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count; i += kLanes) {
      values[i] = Gather(table, largest - values[i], count);
    }
#pragma clang loop unroll(full)
    for (intptr_t i = 0; i < count; i += kLanes) visit(start + i, values[i], count);
  });
}

}  // namespace

extern "C" void KERNEL(softmax)(const portable::SoftmaxConstants* c, const int8_t* input,
                                intptr_t rows, const int32_t* table, int8_t* output, intptr_t) {
  constexpr FinishConstants kFinish = {INT8_MIN, INT8_MIN, INT8_MAX, 0, 0};
#pragma nounroll
  for (intptr_t row = 0; row < rows; ++row, input += c->count, output += c->count) {
    const int32_t largest = Largest(input, c->count);
    uint32_t sum = 0;
    ForEachExponential(input, c->count, table, largest, [&](intptr_t, Lanes x, intptr_t count) {
      sum += AddUp(__builtin_bit_cast(UnsignedLanes, ShiftRounding(x, kSumIntegerBits)), count);
      if (c->count >= 512) sum = Min(sum, kLargeSum);
    });
    const portable::Normaliser by = portable::NormaliserOf(sum);
    ForEachExponential(input, c->count, table, largest, [&](intptr_t i, Lanes x, intptr_t count) {
      StoreLanes(output + i, ShiftRounding(MultiplyQ31(x, by.inverse), by.shift), kFinish, count);
    });
  }
}

}  // namespace sluice::cortex_m
