#include "backends/hexagon/kernels/gather.h"

#include "backends/hexagon/kernels/hvx.h"

namespace sluice::hexagon {
namespace {

int32_t Bytes(const Displacement& displacement, int32_t plane_stride) {
  return displacement.planes * plane_stride + displacement.bytes;
}

// `locate` gives the address of a Displacement.
template <typename Constants, typename Locate>
Vector Block(const Constants& k, const uint8_t* controls, const Locate& locate) {
  const auto* terms = reinterpret_cast<const GatherTerm*>(&k + 1);
  Vector block;
  UNROLLED
  for (int32_t i = 0; i < k.terms; ++i) {
    const Vector control = LoadAligned(controls + i * kVectorBytes);
    const Vector bytes = Permute(Load(locate(terms[i].start)), control, terms[i].network);
    block = i == 0 ? bytes : Q6_V_vmux_QVV(Q6_Q_vcmp_gt_VbVb(Q6_V_vzero(), control), bytes, block);
  }
  return block;
}

template <int kLevel>
uint8_t* Nest(const GatherConstants& k, const uint8_t* input, int32_t plane_stride,
              const uint8_t* controls, int32_t rows, uint8_t* output, const uint8_t* end) {
  const GatherConstants::Loop& loop = k.loops[kLevel];
  int32_t left = loop.count != 0 ? loop.count : rows;
  const int32_t step = Bytes(loop.step, plane_stride);
  if constexpr (kLevel + 1 < kGatherLoops) {
    ROLLED
    do {
      output = Nest<kLevel + 1>(k, input, plane_stride, controls, rows, output, end);
      input += step;
    } while (--left > 0);
    return output;
  } else {
    uint8_t* next = output + left * k.item_bytes;
    ROLLED
    do {
      const auto locate = [&](Displacement at) { return input + Bytes(at, plane_stride); };
      StoreBefore(output, Block(k, controls, locate), end);
      input += step;
      output += k.block_items * k.item_bytes;
      left -= k.block_items;
    } while (left > 0);
    return next;
  }
}

}  // namespace

extern "C" void hvx_gather(const GatherConstants& k, const uint8_t* input, intptr_t input_rows,
                           intptr_t plane_stride, intptr_t, const uint8_t* controls,
                           uint8_t* output, intptr_t rows, intptr_t first_row) {
  input += Bytes(k.start, plane_stride) + first_row * k.bytes_per_tile_row;
  if (input_rows == k.input_rows) input += k.window_offset;
  Nest<0>(k, input, plane_stride, controls, rows, output, output + rows * k.row_bytes);
}

extern "C" void hvx_interleave(const InterleaveConstants& k, const uint8_t* a, intptr_t,
                               const uint8_t* b, intptr_t, const uint8_t* __restrict controls,
                               uint8_t* output, intptr_t rows) {
  const int32_t row_bytes = k.a_bytes + k.b_bytes;
  const uint8_t* end = output + rows * row_bytes;
  ROLLED
  for (int32_t row = 0; row < rows; row += k.block_rows) {
    const auto locate = [&](Displacement at) {
      return (at.planes == 0 ? a + row * k.a_bytes : b + row * k.b_bytes) + at.bytes;
    };
    StoreBefore(output + row * row_bytes, Block(k, controls, locate), end);
  }
}

}  // namespace sluice::hexagon
