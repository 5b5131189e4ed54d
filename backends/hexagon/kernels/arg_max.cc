#include "backends/hexagon/kernels/arg_max.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/lane_reductions.h"
#include "backends/hexagon/kernels/table.h"

namespace sluice::hexagon {
namespace {

// Widens halfwords to indices, and stores enough vectors for `count` of them, before `end`.
void StoreIndices(uint8_t* to, Vector halves, int32_t count, int32_t index_bytes,
                  const uint8_t* end) {
  const VectorPair words = Q6_Wuw_vunpack_Vuh(halves);
  UNROLLED
  for (int32_t i = 0; i < count * index_bytes; i += kVectorBytes) {
    Vector indices = i < kWordLanes * index_bytes ? Q6_V_lo_W(words) : Q6_V_hi_W(words);
    if (index_bytes == 8) {
      const VectorPair wide = Q6_W_vshuff_VVR(Q6_V_vzero(), indices, -4);
      indices = i / kVectorBytes % 2 == 0 ? Q6_V_lo_W(wide) : Q6_V_hi_W(wide);
    }
    if (to + i < end) StoreBefore(to + i, indices, end);
  }
}

// The larger key of each pair of neighbours: first those of `a`, then those of `b`.
Vector Halve(Vector a, Vector b) {
  const VectorPair dealt = Q6_W_vdeal_VVR(b, a, -2);
  return Q6_Vh_vmax_VhVh(Q6_V_lo_W(dealt), Q6_V_hi_W(dealt));
}

// The indices for the rows of a batch, as halfwords. Each halving also merges two vectors, for as
// long as there are two.
Vector ShortRows(const ArgMaxRowsConstants& k, const uint8_t* input, const Vector* table) {
  Vector keys[kMaxArgMaxBatch];
  UNROLLED
  for (int32_t j = 0; j < k.batch; ++j) {
    const Vector bytes =
        LoadRows(k.rows, input + j * k.rows.vector_rows * k.rows.count, table[0], false);
    const VectorPair pair = Q6_Wb_vshuffoe_VbVb(bytes, table[1]);
    keys[j] = Q6_Vh_vmax_VhVh(Q6_V_lo_W(pair), Q6_V_hi_W(pair));
  }
  UNROLLED
  for (int32_t apart = 1; apart < kVectorBytes / 2; apart *= 2) {
    UNROLLED
    for (int32_t j = 0; j < kMaxArgMaxBatch; ++j) {
      if (2 * apart >= k.rows.lanes || j >= k.batch || j % (2 * apart) != 0) continue;
      keys[j] = Halve(keys[j], keys[apart < k.batch ? j + apart : j]);
    }
  }
  return Q6_Vb_vshuffe_VbVb(Q6_V_vzero(), Q6_V_vnot_V(keys[0]));
}

// For each lane, the largest byte so far, and the two bytes of the step that first gave it.
struct RunningMaxima {
  void Offer(Vector bytes, int32_t step, int32_t steps) {
    const Mask ahead = Q6_Q_vcmp_gt_VbVb(bytes, largest);
    largest = Q6_Vb_vmax_VbVb(bytes, largest);
    low = Q6_V_vmux_QVV(ahead, Q6_Vb_vsplat_R(step), low);
    if (steps > 256) high = Q6_V_vmux_QVV(ahead, Q6_Vb_vsplat_R(step >> 8), high);
  }

  Vector largest = Q6_Vb_vsplat_R(INT8_MIN);
  Vector low = Q6_V_vzero();
  Vector high = Q6_V_vzero();
};

Vector LargerWords(Vector a, Vector b) { return Q6_Vw_vmax_VwVw(a, b); }

// The index, in every word. `lanes` has each lane's number, complemented.
Vector LongRow(int32_t count, const uint8_t* input, Vector lanes) {
  const int32_t last = (count - 1) / kVectorBytes;
  RunningMaxima maxima;
  ROLLED
  for (int32_t i = 0; i < last; ++i) maxima.Offer(Load(input + i * kVectorBytes), i, last + 1);
  maxima.Offer(OrLowest(FirstLanes(count - last * kVectorBytes), Load(input + last * kVectorBytes)),
               last, last + 1);

  // A key's low three bytes are twice the index, complemented but for the last bit.
  const Vector planes[] = {Q6_Vb_vadd_VbVb(lanes, lanes), Q6_V_vnot_V(maxima.low),
                           Q6_V_vnot_V(maxima.high), maxima.largest};
  const auto [words] = JoinPlanes(planes);
  const Vector keys = LargerWords(LargerWords(words[0], words[1]), LargerWords(words[2], words[3]));
  const Vector key = ReduceRuns(keys, 4, kVectorBytes, LargerWords);
  return Q6_Vuw_vlsr_VuwR(Q6_V_vand_VV(Q6_V_vnot_V(key), Q6_V_vsplat_R(0xFFFFFF)), 1);
}

}  // namespace

extern "C" void hvx_arg_max_rows(const ArgMaxRowsConstants& k, const uint8_t* __restrict input,
                                 intptr_t rows, const Vector* __restrict table,
                                 uint8_t* __restrict output, intptr_t) {
  const uint8_t* end = output + rows * k.index_bytes;
  const int32_t step = k.batch * k.rows.vector_rows;
  AS_WRITTEN
  for (; output < end; input += step * k.rows.count, output += step * k.index_bytes) {
    if (k.rows.count > kVectorBytes) {
      const Vector index = LongRow(k.rows.count, input, table[1]);
      StoreBefore(output, Q6_V_vand_QV(FirstLanes(4), index), end);
    } else {
      StoreIndices(output, ShortRows(k, input, table), step, k.index_bytes, end);
    }
  }
}

extern "C" void hvx_arg_max_columns(const ArgMaxColumnsConstants& k,
                                    const uint8_t* __restrict input, intptr_t outer,
                                    intptr_t columns, uint8_t* __restrict output, intptr_t,
                                    intptr_t) {
  constexpr int32_t kHalfLanes = kVectorBytes / 2;
  const uint8_t* end = output + outer * columns * k.index_bytes;
  ROLLED
  for (; output < end; input += k.count * columns, output += columns * k.index_bytes) {
    ROLLED
    for (int32_t x = 0; x < columns; x += kVectorBytes) {
      RunningMaxima maxima;
      ROLLED
      for (int32_t i = 0; i < k.count; ++i) maxima.Offer(Load(input + i * columns + x), i, k.count);
      const VectorPair halves = Q6_W_vshuff_VVR(maxima.high, maxima.low, -1);
      uint8_t* to = output + x * k.index_bytes;
      StoreIndices(to, Q6_V_lo_W(halves), kHalfLanes, k.index_bytes, end);
      if (x + kHalfLanes >= columns) break;
      StoreIndices(to + kHalfLanes * k.index_bytes, Q6_V_hi_W(halves), kHalfLanes, k.index_bytes,
                   end);
    }
  }
}

}  // namespace sluice::hexagon
