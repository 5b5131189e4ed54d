// Depthwise convolution, eight channels of one pixel at a time. Products of bytes are taken in
// 16-bit lanes, where two can be added before they are widened. Those of 16-bit inputs widen at
// once.
//
// Each tap has a pointer that runs along its pixel's channels; in the padding, along a row of zero
// points. With a multiplier, the channels are gone through that many times, and the results
// scattered. An octet's constants are its weights, tap by tap, then the table's entries for its
// even channels and its odd ones. The zero points follow the last octet. Where pixels share
// octets, the constants are those of that many pixels' channels.

#include <arm_acle.h>

#include "backends/cortex_m/kernels/common.h"

namespace sluice::cortex_m {
namespace {

// With more, the taps' pointers stay in memory, and a loop goes through them.
constexpr int32_t kMaxUnrolledTaps = 25;
// With more, LLVM must not load a few channels' weights once for all pixels: they fill the stack.
constexpr int32_t kMaxHoistedTaps = 9;
constexpr int32_t kMaxLoadOffset = 127;

SLUICE_INLINE intptr_t EntryWords(const DepthwiseConstants& c) {
  return kQuad * c.requantisation.WordsPerChannel();
}

SLUICE_INLINE intptr_t TapBytes(const DepthwiseConstants& c) {
  return c.weight_zero_point == 0 ? kOctet : kVectorBytes;
}

SLUICE_INLINE intptr_t OctetBytes(const DepthwiseConstants& c) {
  return TapBytes(c) * c.Taps() + 2 * EntryWords(c) * sizeof(int32_t);
}

// The bytes of constants for one pass over the channels.
SLUICE_INLINE intptr_t CopyBytes(const DepthwiseConstants& c) {
  return (c.pixels * c.channels + kOctet - 1) / kOctet * OctetBytes(c);
}

// Calls `each(i)` for i from 0 to `count`.
template <typename Each>
SLUICE_INLINE void ForTaps(const DepthwiseConstants& c, int32_t count, const Each& each) {
  if (c.Taps() <= kMaxUnrolledTaps) {
#pragma clang loop unroll(full)
    for (int32_t i = 0; i < count; ++i) each(i);
  } else {
#pragma nounroll
    for (int32_t i = 0; i < count; ++i) each(i);
  }
}

SLUICE_INLINE Halves Load(const int8_t* from, bool are_halves, intptr_t start, intptr_t count) {
  return are_halves ? LoadHalves(reinterpret_cast<const int16_t*>(from) + start, count)
                    : LoadHalves(from + start, count);
}

SLUICE_INLINE int16x8_t SumOctet(const DepthwiseConstants& c, const int8_t* const* taps,
                                 intptr_t start, const int8_t* weights, intptr_t count) {
  const Requantisation& r = c.requantisation;
  const auto* entry = reinterpret_cast<const int32_t*>(weights + TapBytes(c) * c.Taps());
  Lanes even = vld1q(entry);
  Lanes odd = vld1q(entry + EntryWords(c));
  const auto input = [&](int32_t tap) { return Load(taps[tap], r.HasHalves(), start, count); };
  const auto weight = [&](int32_t tap) {
    return Load(weights, TapBytes(c) > kOctet, kOctet * tap, kOctet);
  };
  const auto product = [&](int32_t tap) { return vmulq(input(tap), weight(tap)); };
  const auto add = [&](int16x8_t products) {
    even += vmovlbq(products);
    odd = vqdmlahq(odd, vreinterpretq_s32(products), 1 << 15);  // Adds each lane's high half.
  };
  if (r.HasHalves()) {
    ForTaps(c, c.Taps(), [&](int32_t i) {
      even += vmullbq_int(input(i), weight(i));
      odd += vmulltq_int(input(i), weight(i));
    });
  } else if (c.pairs_taps) {
    ForTaps(c, c.Taps() / 2, [&](int32_t i) { add(product(2 * i) + product(2 * i + 1)); });
    if (c.Taps() % 2 != 0) add(product(c.Taps() - 1));
  } else {
    ForTaps(c, c.Taps(), [&](int32_t i) { add(product(i)); });
  }
  return FinishOctet(Rescale(even, r, entry), Rescale(odd, r, entry + EntryWords(c)), r);
}

SLUICE_INLINE void Store(const DepthwiseConstants& c, int8_t* to, int16x8_t x, intptr_t count) {
  if (c.multiplier == 1) return StoreOctet(to, x, c.requantisation, count);
  const uint16x8_t offsets = vidupq_u16(0U, 1) * static_cast<uint16_t>(c.multiplier);
  c.requantisation.HasHalves()
      ? vstrhq_scatter_shifted_offset_p(reinterpret_cast<int16_t*>(to), offsets, x, vctp16q(count))
      : vstrbq_scatter_offset_p(to, offsets, x, vctp16q(count));
}

// A widening load takes its address from one of only eight registers. Where each tap would need one
// of its own, LLVM shuffles them; with an offset that it cannot see through, it adds that instead.
SLUICE_INLINE void DepthwisePixels(const DepthwiseConstants& c, const int8_t* const* taps,
                                   bool are_scattered, const int8_t* packed, int8_t* output,
                                   intptr_t pixels) {
#pragma nounroll
  for (intptr_t copy = 0; copy < c.multiplier; ++copy) {
    const int8_t* weights = packed + copy * CopyBytes(c);
    if (c.Taps() > kMaxHoistedTaps) Hide(weights);
    ForEachRun(pixels * c.channels, kOctet, [&](intptr_t start, intptr_t count) {
      const bool widens = !c.requantisation.HasHalves();
      const intptr_t offset =
          widens && are_scattered && c.channels > 4 * kOctet ? __usat(start, 31) : start;
      Store(c, output + (start * c.multiplier + copy) * c.requantisation.OutputBytes(),
            SumOctet(c, taps, offset, weights, count), count);
      weights += OctetBytes(c);
    });
  }
}

SLUICE_INLINE void DepthwiseRow(const DepthwiseConstants& c, const Image& input, Pixel corner,
                                const int8_t* weights, int8_t* output, intptr_t outputs) {
  const int8_t* const padding = weights + c.multiplier * CopyBytes(c);
  const bool has_all_rows =
      !c.pads_rows || (corner.row >= 0 && corner.row + Span(c.rows) <= input.rows);
  const auto pixel = [&](intptr_t x, bool checks) {
    const intptr_t left = corner.column + x * c.columns.stride;
    const int8_t* const start = input.At<int8_t>({corner.batch, corner.row, left});
    const int8_t* taps[kMaxDepthwiseTaps];
    ForTaps(c, c.Taps(), [&](int32_t i) {
      const intptr_t down = i / c.columns.size * c.rows.dilation;
      const intptr_t across = i % c.columns.size * c.columns.dilation;
      const bool is_inside = !checks || ((!c.pads_rows || Inside(corner.row + down, input.rows)) &&
                                         Inside(left + across, input.columns));
      taps[i] = is_inside ? start + down * input.row_stride + across * c.PixelBytes() : padding;
    });
    const bool are_scattered = checks || c.channels * c.columns.dilation > kMaxLoadOffset;
    DepthwisePixels(c, taps, are_scattered, weights, output + x * c.PixelBytes() * c.multiplier,
                    checks ? 1 : c.pixels);
  };
  const Interior interior =
      InteriorOf(c.columns, corner.column, input.columns, has_all_rows ? outputs : 0);
  const intptr_t count =
      interior.end - interior.first < c.pixels ? 0 : interior.end - interior.first;
#pragma nounroll
  for (intptr_t done = 0; done < count; done += c.pixels) {
    // The last group may overlap the one before.
    pixel(interior.first + (c.pixels == 1 ? done : Min(done, count - c.pixels)), /*checks=*/false);
  }
#pragma nounroll
  for (intptr_t x = 0; x < outputs; ++x) {
    if (x == interior.first) x += count;
    if (x < outputs) pixel(x, /*checks=*/true);
  }
}

}  // namespace

extern "C" void helium_depthwise_conv(const DepthwiseConstants* c, ROWS_PARAMETERS(input),
                                      const int8_t* packed, ROWS_PARAMETERS(output),
                                      intptr_t first_row, intptr_t first_column) {
  const Image from = ROWS(input, c->channels, c->requantisation.InputBytes());
  const Image to = ROWS(output, c->channels * c->multiplier, c->requantisation.OutputBytes());
#pragma nounroll
  for (intptr_t batch = 0; batch < to.batches; ++batch) {
#pragma nounroll
    for (intptr_t y = 0; y < to.rows; ++y) {
      const Pixel corner = {batch, WindowStart(c->rows, first_row, y),
                            WindowStart(c->columns, first_column, 0)};
      DepthwiseRow(*c, from, corner, packed, to.At<int8_t>({batch, y, 0}), to.columns);
    }
  }
}

}  // namespace sluice::cortex_m
