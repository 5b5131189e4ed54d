#include "backends/hexagon/kernels/pool.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/lane_reductions.h"
#include "backends/hexagon/kernels/requantise.h"
#include "backends/hexagon/kernels/requantise_wide.h"
#include "backends/hexagon/kernels/table.h"

namespace sluice::hexagon {
namespace {

// The part of a window that is not padding.
struct Area {
  const uint8_t* first;
  int32_t rows;
  int32_t columns;
  int32_t row_stride;
  int32_t column_stride;
  bool aligned = false;
  // Padding has made these counts unknown until run time.
  bool rows_vary = false;
  bool columns_vary = false;
};

// A count that varies is small, so a loop that LLVM had unrolled or pipelined would never pay.
template <typename Body>
void Repeat(int32_t count, bool varies, const Body& body) {
  __builtin_assume(count > 0);
  if (varies) {
    AS_WRITTEN
    for (int32_t i = 0; i < count; ++i) body(i);
  } else {
    for (int32_t i = 0; i < count; ++i) body(i);
  }
}

// Visits rows `begin` to `end`, which are not empty.
template <typename Visit>
void Scan(const Area& area, int32_t begin, int32_t end, const Visit& visit) {
  Repeat(end - begin, area.rows_vary, [&](int32_t y) {
    const uint8_t* row = area.first + (begin + y) * area.row_stride;
    Repeat(area.columns, area.columns_vary,
           [&](int32_t x) { visit(Load(row + x * area.column_stride, area.aligned)); });
  });
}

Vector Lowest() { return Q6_Vb_vsplat_R(INT8_MIN); }

Vector Largest(const Area& area) {
  Vector largest = Lowest();
  Scan(area, 0, area.rows, [&](Vector bytes) { largest = Q6_Vb_vmax_VbVb(largest, bytes); });
  return largest;
}

// Selects the first `count` bytes, whatever its sign or size.
Mask LanesBelow(int32_t count) {
  return Q6_Q_vand_VR(Q6_V_vand_QR(FirstLanes(count), -1), count > 0 ? -1 : 0);
}

// `inside` in the lanes where column x of the window is not padding, and `outside` in the others.
// The area has the window's whole width, and starts at `first_column`, which may be negative.
Vector MaskColumn(const PoolConstants& k, const Area& area, int32_t first_column, int32_t x,
                  Vector inside, Vector outside) {
  const PoolConstants::Slide& slide = k.columns;
  const int32_t start = (first_column + x) * area.column_stride;
  if (x < slide.pad_before) inside = Q6_V_vmux_QVV(LanesBelow(-start), outside, inside);
  if (x < slide.size - slide.pad_after) return inside;
  return Q6_V_vmux_QVV(LanesBelow(k.width * area.column_stride - start), inside, outside);
}

// Visits each load of such an area, with its column.
template <typename Visit>
void ScanColumns(const Area& area, int32_t columns, const Visit& visit) {
  Repeat(area.rows, area.rows_vary, [&](int32_t y) {
    const uint8_t* row = area.first + y * area.row_stride;
    UNROLLED
    for (int32_t x = 0; x < columns; ++x) visit(x, Load(row + x * area.column_stride));
  });
}

Vector LargestMasked(const PoolConstants& k, const Area& area, int32_t first_column) {
  const PoolConstants::Slide& slide = k.columns;
  Vector columns[kMaxMaskedWidth];
  UNROLLED
  for (int32_t x = 0; x < slide.size; ++x) columns[x] = Lowest();
  ScanColumns(area, slide.size,
              [&](int32_t x, Vector bytes) { columns[x] = Q6_Vb_vmax_VbVb(columns[x], bytes); });
  Vector largest = Lowest();
  UNROLLED
  for (int32_t x = 0; x < slide.size; ++x) {
    largest = Q6_Vb_vmax_VbVb(largest, MaskColumn(k, area, first_column, x, columns[x], Lowest()));
  }
  return Clamp(k.arithmetic.requantisation, largest);
}

// Of `first` and the area. 16 bits hold the sums of `first` and `batch_rows` rows.
Words SumsOf(const Area& area, int32_t most_rows, int32_t batch_rows, Vector first) {
  const Vector zero = Q6_V_vzero();
  const Vector ones = Q6_Vb_vsplat_R(1);
  VectorPair even = Q6_W_vcombine_VV(zero, zero);
  VectorPair odd = even;
  int32_t row = 0;
  ROLLED
  do {
    VectorPair sums = Q6_Wh_vsxt_Vb(first);
    Scan(area, row, most_rows <= batch_rows ? area.rows : Min(row + batch_rows, area.rows),
         [&](Vector bytes) { sums = Q6_Wh_vmpyacc_WhVbVb(sums, bytes, ones); });
    even = Q6_Ww_vaddacc_WwVhVh(even, Q6_V_lo_W(sums), zero);
    odd = Q6_Ww_vaddacc_WwVhVh(odd, Q6_V_hi_W(sums), zero);
    first = zero;
    row += batch_rows;
  } while (most_rows > batch_rows && row < area.rows);
  return {{Q6_V_lo_W(even), Q6_V_lo_W(odd), Q6_V_hi_W(even), Q6_V_hi_W(odd)}};
}

// floor(4 * sums * multipliers / 2^31).
Vector Quotient(Vector sums, Vector multipliers) {
  const Vector words = Q6_Vw_vasl_VwR(sums, 2);
  return Q6_Vw_vmpyoacc_VwVwVh_s1_sat_shift(Q6_Vw_vmpye_VwVuh(words, multipliers), words,
                                            multipliers);
}

// Padding gets a weight of 0, and each lane looks up the multiplier for its own count.
Vector AverageMasked(const PoolConstants& k, const Area& area, int32_t first_column,
                     const Vector* table) {
  const Vector zero = Q6_V_vzero();
  Vector weights[kMaxMaskedWidth];
  Vector counts = zero;
  UNROLLED
  for (int32_t x = 0; x < k.columns.size; ++x) {
    weights[x] = MaskColumn(k, area, first_column, x, Q6_Vb_vsplat_R(1), zero);
    counts = Q6_Vb_vadd_VbVb(counts, weights[x]);
  }
  VectorPair sums = Q6_W_vcombine_VV(zero, zero);
  ScanColumns(area, k.columns.size, [&](int32_t x, Vector bytes) {
    sums = Q6_Wh_vmpyacc_WhVbVb(sums, bytes, weights[x]);
  });
  // No byte's product carries into the next.
  counts = Q6_Vh_vmpyi_VhRb(counts, area.rows * 0x01010101);
  Vector planes[4];
  UNROLLED
  for (int32_t j = 0; j < 4; ++j)
    planes[j] = LookUp(counts, Plane(table, j), 0, k.rows.size * k.columns.size + 1);
  Words results = JoinPlanes(planes);
  UNROLLED
  for (int32_t j = 0; j < 4; ++j) {
    results.words[j] = Quotient(Half(Q6_Ww_vsxt_Vh(Half(sums, j % 2)), j / 2), results.words[j]);
  }
  return FinishInterleaved(k.arithmetic.requantisation, results.words);
}

Vector Mean(const PoolArithmetic& k, Words sums, int32_t count, int32_t multiplier) {
  const Requantisation& r = k.requantisation;
  const Vector multipliers = Q6_V_vsplat_R(multiplier);
  UNROLLED
  for (Vector& words : sums.words) {
    words = k.kind == PoolArithmetic::kAverage
                ? Q6_Vw_vasr_VwR(Quotient(words, multipliers), 31 - __builtin_clz(count))
                : ScaleToHalves(r, Q6_Vw_vadd_VwVw(words, Q6_V_vsplat_R(k.bias)), multipliers,
                                Q6_V_vsplat_R(r.shift));
  }
  return FinishInterleaved(r, sums.words);
}

Vector WideLargest(const Area& area) {
  Vector largest = Q6_Vh_vsplat_R(INT16_MIN);
  Scan(area, 0, area.rows, [&](Vector halves) { largest = Q6_Vh_vmax_VhVh(largest, halves); });
  return largest;
}

Vector WideAverage(const Area& area, int32_t count, int32_t multiplier) {
  const Vector zero = Q6_V_vzero();
  VectorPair sums = Q6_W_vcombine_VV(zero, zero);
  Scan(area, 0, area.rows, [&](Vector halves) { sums = Q6_Ww_vaddacc_WwVhVh(sums, halves, zero); });
  const auto doubled = [&](Vector words) {
    return Q6_Vw_vasr_VwR(Quotient(words, Q6_V_vsplat_R(multiplier)), 31 - __builtin_clz(count));
  };
  return Q6_Vh_vasr_VwVwR_rnd_sat(doubled(Q6_V_hi_W(sums)), doubled(Q6_V_lo_W(sums)), 1);
}

bool IsPadded(const PoolConstants::Slide& slide) { return slide.pad_before + slide.pad_after > 0; }

Vector Reduce(const PoolConstants& k, const Area& area, int32_t first_column, const Vector* table) {
  const bool is_max = k.arithmetic.kind == PoolArithmetic::kMax;
  if (k.masked != 0) {
    return is_max ? LargestMasked(k, area, first_column)
                  : AverageMasked(k, area, first_column, table + 1);
  }
  const Requantisation& r = k.arithmetic.requantisation;
  if (is_max) return Clamp(r, Largest(area));
  if (k.arithmetic.kind == PoolArithmetic::kWideMax) return ClampHalves(r, WideLargest(area));
  const int32_t count = area.rows * area.columns;
  const int32_t multiplier = IsPadded(k.rows) || IsPadded(k.columns)
                                 ? reinterpret_cast<const int32_t*>(&k + 1)[count - 1]
                                 : r.multiplier;
  if (k.arithmetic.kind == PoolArithmetic::kWideAverage) {
    return ClampHalves(r, WideAverage(area, count, multiplier));
  }
  const Words sums = SumsOf(area, k.rows.size, kShortSumTerms / k.columns.size, Q6_V_vzero());
  return Mean(k.arithmetic, sums, count, multiplier);
}

struct Range {
  int32_t first;
  int32_t count;
};

// What is inside `extent` of the window that starts at `start`.
Range Inside(const PoolConstants::Slide& slide, int32_t start, int32_t extent) {
  if (!IsPadded(slide)) return {start, slide.size};
  return {Max(start, 0), Min(start + slide.size, extent) - Max(start, 0)};
}

// Writes one row of the output. `row` has the rows of its windows, and all the input's columns.
void PoolRow(const PoolConstants& k, const Area& row, int32_t channels, const Vector* table,
             uint8_t* output, const uint8_t* end) {
  const PoolConstants::Slide& slide = k.columns;
  const auto pool = [&](int32_t x, Range columns, bool at_edge) {
    Area area = row;
    area.first += columns.first * row.column_stride;
    area.columns = columns.count;
    area.columns_vary = at_edge;
    int32_t c = 0;
    ROLLED
    do {
      const Vector result = Reduce(k, area, columns.first, table);
      StoreBefore(output + x * channels + c, Permute(result, table[0], k.network), end);
      area.first += kVectorBytes;
      c += kVectorBytes;
    } while (k.pixels == 1 && c < channels);
  };
  const bool has_edges = IsPadded(slide) && k.masked == 0;
  ROLLED
  for (int32_t x = 0; x < k.output_width;) {
    const int32_t start = x * slide.stride - slide.pad_before;
    const int32_t room = k.width - slide.size - start;
    if (has_edges && (start < 0 || room < 0)) {
      pool(x++, Inside(slide, start, k.width), true);
    } else {
      pool(x, {start, slide.size}, false);
      x += has_edges ? Min(room / slide.stride + 1, k.pixels) : k.pixels;
    }
  }
}

// Adds to each byte's sum that of the byte `distance` after it.
Words Fold(const Words& sums, int32_t distance) {
  Words folded;
  UNROLLED
  for (int32_t j = 0; j < 4; ++j) {
    const int32_t from = j + distance;
    folded.words[j] = Q6_Vw_vadd_VwVw(sums.words[j], Q6_V_vror_VR(sums.words[from % 4], from & -4));
  }
  return folded;
}

Vector PoolWhole(const WholePoolConstants& k, const uint8_t* image) {
  const Requantisation& r = k.arithmetic.requantisation;
  const int32_t step = k.pixels * k.channels;
  const Area area = {image, k.count / k.pixels, 1, step, 0, k.aligned != 0};
  const int32_t rest = k.count % k.pixels * k.channels;
  const auto last = [&](Vector neutral) -> Vector {
    if (rest == 0) return neutral;
    return Q6_V_vmux_QVV(FirstLanes(rest), Load(image + area.rows * step, area.aligned), neutral);
  };
  if (k.arithmetic.kind == PoolArithmetic::kMax) {
    Vector largest = Q6_Vb_vmax_VbVb(Largest(area), last(Lowest()));
    UNROLLED
    for (int32_t apart = 1; apart < kVectorBytes; apart *= 2) {
      if (apart < k.pixels)
        largest = Q6_Vb_vmax_VbVb(largest, Q6_V_vror_VR(largest, apart * k.channels));
    }
    return Clamp(r, largest);
  }
  Words sums = SumsOf(area, area.rows, kShortSumTerms - 1, last(Q6_V_vzero()));
  UNROLLED
  for (int32_t apart = 1; apart < kVectorBytes; apart *= 2) {
    if (apart < k.pixels) sums = Fold(sums, apart * k.channels);
  }
  return Mean(k.arithmetic, sums, k.count, r.multiplier);
}

}  // namespace

extern "C" void hvx_pool_v2(const PoolConstants& k, const uint8_t* __restrict input,
                            intptr_t images, intptr_t input_rows, intptr_t channels,
                            intptr_t image_stride, intptr_t row_stride, intptr_t column_stride,
                            const Vector* __restrict table, uint8_t* __restrict output, intptr_t,
                            intptr_t output_rows, intptr_t, intptr_t first_row) {
  __builtin_assume(images > 0 && output_rows > 0 && channels > 0);
  const uint8_t* end = output + images * output_rows * k.output_width * channels;
  const int32_t top = Min(first_row * k.rows.stride - k.rows.pad_before, 0);
  ROLLED
  for (int32_t image = 0; image < images; ++image, input += image_stride) {
    ROLLED
    for (int32_t y = 0; y < output_rows; ++y, output += k.output_width * channels) {
      KeepDmaGoing();
      const Range rows = Inside(k.rows, top + y * k.rows.stride, input_rows);
      PoolRow(k,
              {input + rows.first * row_stride, rows.count, k.width, row_stride, column_stride,
               k.aligned != 0, IsPadded(k.rows)},
              channels, table, output, end);
    }
  }
}

extern "C" void hvx_pool_whole(const WholePoolConstants& k, const uint8_t* __restrict input,
                               intptr_t images, uint8_t* __restrict output, intptr_t) {
  const uint8_t* end = output + images * k.channels;
  AS_WRITTEN
  for (; output < end; input += k.count * k.channels, output += k.channels) {
    StoreBefore(output, PoolWhole(k, input), end);
  }
}

}  // namespace sluice::hexagon
