#include "backends/hexagon/kernels/softmax.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/lane_reductions.h"
#include "backends/hexagon/kernels/requantise.h"
#include "backends/hexagon/kernels/table.h"

namespace sluice::hexagon {
namespace {

constexpr int32_t kSumIntegerBits = 12;
// With a sum of 512 or more, every probability rounds to 0.
constexpr int32_t kLargeSum = 512 << (31 - kSumIntegerBits);

// In Q31. `keep` clears the lanes that are not in a row.
template <typename Keep>
Words ExponentialsOf(const SoftmaxConstants& k, Vector distances, const Vector* table,
                     const Keep& keep) {
  Vector planes[4];
  UNROLLED
  for (int32_t j = 0; j < 4; ++j) {
    planes[j] = keep(LookUp(distances, Plane(table, j), 0, k.entries[j]));
  }
  return JoinPlanes(planes);
}

Vector AddSaturating(Vector a, Vector b) { return Q6_Vw_vadd_VwVw_sat(a, b); }
Vector Larger(Vector a, Vector b) { return Q6_Vb_vmax_VbVb(a, b); }

// For each word lane, the sum of its four exponentials, each rounded to leave integer bits.
Vector SumOfFour(const Words& exponentials) {
  const Vector half = Q6_V_vsplat_R(1 << (kSumIntegerBits - 1));
  Vector terms[4];
  UNROLLED
  for (int32_t j = 0; j < 4; ++j) {
    terms[j] = Q6_Vuw_vlsr_VuwR(Q6_Vw_vadd_VwVw(exponentials.words[j], half), kSumIntegerBits);
  }
  return Q6_Vw_vadd_VwVw(Q6_Vw_vadd_VwVw(terms[0], terms[1]), Q6_Vw_vadd_VwVw(terms[2], terms[3]));
}

// Division by a sum: a product with `inverse`, a right shift, and a last rounding shift by one.
struct Divisor {
  Vector inverse;
  Vector shift;
};

// Three of Newton's steps. A sum of kLargeSum gives a shift of 31, and so probabilities of 0.
Divisor DivisorOf(Vector sum) {
  const Vector zeros = Q6_Vuw_vcl0_Vuw(sum);
  const Vector half = Q6_Vuw_vlsr_VuwR(Q6_Vw_vasl_VwVw(sum, zeros), 1);
  Vector inverse = Q6_Vw_vadd_VwVw(Q6_V_vsplat_R(1515870810),
                                   RoundingDoublingHighProduct(half, Q6_V_vsplat_R(-1010580540)));
  UNROLLED
  for (int32_t step = 0; step < 3; ++step) {
    const Vector error =
        Q6_Vw_vsub_VwVw(Q6_V_vsplat_R(1 << 29), RoundingDoublingHighProduct(half, inverse));
    inverse = Q6_Vw_vaslacc_VwVwR(inverse, RoundingDoublingHighProduct(inverse, error), 2);
  }
  return {AddSaturating(inverse, inverse),
          Q6_Vw_vsub_VwVw(Q6_V_vsplat_R(kSumIntegerBits + 31 - 8 - 1), zeros)};
}

Vector Probabilities(const Words& exponentials, const Divisor& divisor) {
  Vector doubled[4];
  UNROLLED
  for (int32_t j = 0; j < 4; ++j) {
    doubled[j] = Q6_Vw_vasr_VwVw(
        RoundingDoublingHighProduct(exponentials.words[j], divisor.inverse), divisor.shift);
  }
  const Vector bytes = Q6_Vub_vasr_VhVhR_rnd_sat(Q6_Vh_vshuffe_VhVh(doubled[3], doubled[1]),
                                                 Q6_Vh_vshuffe_VhVh(doubled[2], doubled[0]), 1);
  return Q6_V_vxor_VV(bytes, Q6_Vb_vsplat_R(INT8_MIN));
}

// The results for the rows of one vector.
Vector ShortRows(const SoftmaxConstants& k, const uint8_t* input, const Vector* table) {
  const RowLayout& rows = k.rows;
  const Vector controls = table[kSoftmaxControls];
  const Vector bytes = LoadRows(rows, input, controls, k.aligned != 0);
  const Vector distances = Q6_Vb_vsub_VbVb(ReduceRuns(bytes, 1, rows.lanes, Larger), bytes);
  const Words exponentials = ExponentialsOf(k, distances, table, [&](Vector plane) {
    return rows.count == rows.lanes ? plane : Q6_V_vand_QV(RowLanes(controls), plane);
  });
  const Vector sums = ReduceRuns(SumOfFour(exponentials), 4, rows.lanes, AddSaturating);
  return Permute(Probabilities(exponentials, DivisorOf(sums)), table[kSoftmaxControls + 1],
                 k.close_up);
}

// Finds the maximum and the sum, makes a table of the 256 possible results, and looks those up.
void LongRow(const SoftmaxConstants& k, const uint8_t* __restrict input,
             const Vector* __restrict table, uint8_t* __restrict output) {
  const bool aligned = k.aligned != 0;
  const int32_t last = (k.rows.count - 1) & -kVectorBytes;
  const Mask tail = FirstLanes(k.rows.count - last);
  const Vector last_bytes = OrLowest(tail, Load(input + last, aligned));
  Vector largest = last_bytes;
  ROLLED
  for (int32_t i = 0; i < last; i += kVectorBytes) {
    largest = Larger(largest, Load(input + i, aligned));
  }
  largest = ReduceRuns(largest, 1, kVectorBytes, Larger);
  const auto distances = [&](int32_t i) {
    return Q6_Vb_vsub_VbVb(largest, Load(input + i, aligned));
  };
  const Vector last_distances = Q6_Vb_vsub_VbVb(largest, last_bytes);

  Vector sum = SumOfFour(ExponentialsOf(k, last_distances, table,
                                        [&](Vector plane) { return Q6_V_vand_QV(tail, plane); }));
  AS_WRITTEN
  for (int32_t i = 0; i < last; i += kVectorBytes) {
    sum = AddSaturating(
        sum, SumOfFour(ExponentialsOf(k, distances(i), table, [](Vector plane) { return plane; })));
  }
  const Divisor divisor = DivisorOf(
      Q6_Vw_vmin_VwVw(ReduceRuns(sum, 4, kVectorBytes, AddSaturating), Q6_V_vsplat_R(kLargeSum)));

  Vector results[2];
  UNROLLED
  for (int32_t half = 0; half < 2; ++half) {
    const Vector planes[] = {Plane(table, 0)[half], Plane(table, 1)[half], Plane(table, 2)[half],
                             Plane(table, 3)[half]};
    results[half] = Probabilities(JoinPlanes(planes), divisor);
  }
  ROLLED
  for (int32_t i = 0; i < last; i += kVectorBytes) {
    Store(output + i, LookUp(distances(i), results, 0, kTableBytes), aligned);
  }
  StorePart(output + last, LookUp(last_distances, results, 0, kTableBytes), k.rows.count - last);
}

}  // namespace

extern "C" void hvx_softmax(const SoftmaxConstants& k, const uint8_t* __restrict input,
                            intptr_t rows, const Vector* __restrict table,
                            uint8_t* __restrict output, intptr_t) {
  const int32_t bytes = rows * k.rows.count;
  const int32_t step = k.rows.vector_rows * k.rows.count;
  int32_t i = 0;
  if (k.rows.count > kVectorBytes) {
    AS_WRITTEN
    for (; i < bytes; i += step) {
      KeepDmaGoing();
      LongRow(k, input + i, table, output + i);
    }
    return;
  }
  // Each vector is a long chain of operations, so those of a batch share packets.
  AS_WRITTEN
  for (; k.batch > 1 && i + (k.batch - 1) * step + kVectorBytes <= bytes; i += k.batch * step) {
    KeepDmaGoing();
    Vector results[kMaxSoftmaxBatch];
    UNROLLED
    for (int32_t j = 0; j < k.batch; ++j) results[j] = ShortRows(k, input + i + j * step, table);
    UNROLLED
    for (int32_t j = 0; j < k.batch; ++j) Store(output + i + j * step, results[j], k.aligned != 0);
  }
  AS_WRITTEN
  for (; i < bytes; i += step) {
    KeepDmaGoing();
    StorePart(output + i, ShortRows(k, input + i, table), Min(step, bytes - i));
  }
}

}  // namespace sluice::hexagon
