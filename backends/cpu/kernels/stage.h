// Stages the inputs of a patch, as FilterConstants describes. A row is written from left to right
// in whole vectors, so up to one vector past its end is spoilt.

#ifndef BACKENDS_CPU_KERNELS_STAGE_H_
#define BACKENDS_CPU_KERNELS_STAGE_H_

#include "backends/cpu/kernels/vectors.h"

namespace sluice::cpu {

// A rectangle of one image's elements, which may reach into the padding.
struct Region {
  const char* image;
  intptr_t image_rows;
  intptr_t image_row_stride;
  intptr_t image_row_elements;
  intptr_t top;
  intptr_t left;
  intptr_t elements;  // Of each row.
};

// The part of a region's row that is in the image: `count` elements after `before` of padding.
struct Overlap {
  intptr_t before;
  intptr_t first;  // In the image's row.
  intptr_t count;
};

SLUICE_INLINE Overlap OverlapOf(const Region& region) {
  const intptr_t first = portable::Max<intptr_t>(region.left, 0);
  const intptr_t end = portable::Min(region.left + region.elements, region.image_row_elements);
  if (end <= first) return {region.elements, 0, 0};
  return {first - region.left, first, end - first};
}

SLUICE_INLINE void Pad(const FilterConstants& c, char* to, intptr_t bytes) {
  ROLLED
  for (intptr_t i = 0; i < bytes; i += kVectorBytes) Store(to + i, Splat(c.padding));
}

// `staged(element, count)` gives the vector that starts at that element of the image's row.
template <typename Staged>
SLUICE_INLINE void StageRow(const FilterConstants& c, const Region& region, intptr_t element_bytes,
                            char* to, Staged staged) {
  const auto [before, first, count] = OverlapOf(region);
  const intptr_t step = kVectorBytes / element_bytes;
  Pad(c, to, before * element_bytes);
  to += before * element_bytes;
  if (count >= step) {
    ROLLED
    for (intptr_t i = 0; i < count - step; i += step) {
      Store(to + i * element_bytes, staged(first + i, step));
    }
    Store(to + (count - step) * element_bytes, staged(first + count - step, step));
  } else {
    Store(to, staged(first, count));
  }
  Pad(c, to + count * element_bytes, (region.elements - before - count) * element_bytes);
}

// For a convolution, and for any filter of floats.
SLUICE_INLINE void StageRows(const FilterConstants& c, const Region& region, intptr_t top,
                             intptr_t rows, char* to) {
  const intptr_t element_bytes = kWordBytes / ElementsInWord(c.form);
  ROLLED
  for (intptr_t y = top; y < top + rows; ++y, to += c.staged_row_bytes) {
    if (!portable::Inside(y, region.image_rows)) {
      Pad(c, to, region.elements * element_bytes);
      continue;
    }
    const char* row = region.image + y * region.image_row_stride;
    StageRow(c, region, element_bytes, to, [&](intptr_t at, intptr_t count) {
      if (HasFloats(c.form)) return LoadFirst<Words>(row + at * kWordBytes, count * kWordBytes);
      if (c.form == Form::kBytes) {
        return As<Words>(LoadFirst<UnsignedBytes>(row + at, count) +
                         static_cast<uint8_t>(c.input_offset));
      }
      const auto bytes = LoadFirst<Vector<int8_t, 2 * kLanes>>(row + at, count);
      return As<Words>(Convert<Halves>(bytes) + static_cast<int16_t>(c.input_offset));
    });
  }
}

// One row of words for a depthwise layer, which stack the rows of the taps from `first_tap` on. The
// input's offset is 0 or 128.
SLUICE_INLINE void StageStack(const FilterConstants& c, const Region& region, intptr_t top,
                              intptr_t first_tap, char* to) {
  const int depth = portable::Min(ElementsInWord(c.form), c.rows.size);
  const int bits = 32 / ElementsInWord(c.form);
  const char* rows[kWordBytes];
  uint32_t inside = 0;  // The bytes of a word that come from the image.
  UNROLLED
  for (int k = 0; k < depth; ++k) {
    const intptr_t y = top + (first_tap + k) * c.rows.dilation;
    const bool is_read = portable::Inside(y, region.image_rows) && first_tap + k < c.rows.size;
    rows[k] = region.image + (is_read ? y * region.image_row_stride : 0);
    inside |= is_read ? 0xFFU << k * bits : 0;
  }
  if (inside == 0) return Pad(c, to, region.elements * kWordBytes);
  const uint32_t flipped = (c.input_offset * 0x01010101U & inside) | (c.padding & ~inside);
  StageRow(c, region, kWordBytes, to, [&](intptr_t at, intptr_t count) {
    UnsignedWords stack = {};
    UNROLLED
    for (int k = 0; k < depth; ++k) {
      const auto bytes = LoadFirst<Vector<uint8_t, kLanes>>(rows[k] + at, count);
      stack |= Convert<UnsignedWords>(bytes) << k * bits;
    }
    return (stack & inside) ^ flipped;
  });
}

SLUICE_INLINE void Stage(const FilterConstants& c, const Region& region, intptr_t output_rows,
                         char* to) {
  if (c.stages_by_tap == 0) {
    const intptr_t span = intptr_t{c.rows.size - 1} * c.rows.dilation + 1;
    return StageRows(c, region, region.top, (output_rows - 1) * c.rows.stride + span, to);
  }
  const int stacked = c.is_depthwise != 0 ? ElementsInWord(c.form) : 1;
  ROLLED
  for (intptr_t y = 0; y < output_rows; ++y) {
    const intptr_t top = region.top + y * c.rows.stride;
    ROLLED
    for (intptr_t tap = 0; tap < c.rows.size; tap += stacked) {
      stacked > 1 ? StageStack(c, region, top, tap, to)
                  : StageRows(c, region, top + tap * c.rows.dilation, 1, to);
      to += c.staged_row_bytes;
    }
  }
}

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_KERNELS_STAGE_H_
