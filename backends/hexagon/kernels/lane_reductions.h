// Reductions across the lanes of a vector.

#ifndef BACKENDS_HEXAGON_KERNELS_LANE_REDUCTIONS_H_
#define BACKENDS_HEXAGON_KERNELS_LANE_REDUCTIONS_H_

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/rows.h"

namespace sluice::hexagon {

inline Mask RowLanes(Vector controls) { return Q6_Q_vcmp_gt_VbVb(Q6_V_vzero(), controls); }

// The bytes outside `wanted` become the lowest value.
inline Vector OrLowest(Mask wanted, Vector bytes) {
  return Q6_V_vmux_QVV(wanted, bytes, Q6_Vb_vsplat_R(INT8_MIN));
}

// Loads as many rows as a vector holds. The lanes between them get the lowest value.
inline Vector LoadRows(const RowLayout& k, const uint8_t* rows, Vector controls, bool aligned) {
  const Vector bytes = Permute(Load(rows, aligned), controls, k.spread);
  return k.count == k.lanes ? bytes : OrLowest(RowLanes(controls), bytes);
}

// Gives each element of `element_bytes` the combination of all those in its run of `run_bytes`.
template <typename Combine>
Vector ReduceRuns(Vector value, int32_t element_bytes, int32_t run_bytes, const Combine& combine) {
  UNROLLED
  for (int32_t distance = 1; distance < kVectorBytes; distance *= 2) {
    if (distance < element_bytes || distance >= run_bytes) continue;
    value = combine(value, Q6_V_vdelta_VV(value, Q6_Vb_vsplat_R(distance)));
  }
  return value;
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_LANE_REDUCTIONS_H_
