#include "backends/hexagon/kernels/depthwise.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/requantise.h"
#include "backends/hexagon/kernels/requantise_wide.h"

namespace sluice::hexagon {
namespace {

// One vector for each of the four sums.
struct Quad {
  Vector of[4];
};

Quad Interleave(const Vector* taps, int32_t count) {
  if (count == 1) return {{taps[0], taps[0], taps[0], taps[0]}};
  const VectorPair first = Q6_Wb_vshuffoe_VbVb(taps[1], taps[0]);
  const Vector even = Q6_V_lo_W(first);
  const Vector odd = Q6_V_hi_W(first);
  if (count == 2) return {{even, odd, even, odd}};
  const VectorPair second = Q6_Wb_vshuffoe_VbVb(taps[count - 1], taps[2]);
  const VectorPair evens = Q6_Wh_vshuffoe_VhVh(count == 3 ? taps[2] : Q6_V_lo_W(second), even);
  const VectorPair odds = Q6_Wh_vshuffoe_VhVh(count == 3 ? taps[2] : Q6_V_hi_W(second), odd);
  return {{Q6_V_lo_W(evens), Q6_V_lo_W(odds), Q6_V_hi_W(evens), Q6_V_hi_W(odds)}};
}

bool IsWide(const DepthwiseConstants& k) { return k.wide != WideScaling::kNone; }
bool IsUnsigned(const DepthwiseConstants& k, int32_t j) { return IsWide(k) && j % 2 == 0; }

// Takes from sum `j` what the weights' zero point makes of the taps from `first` on.
Vector LessZeroPoint(const DepthwiseConstants& k, Vector sum, Vector inputs, int32_t first,
                     int32_t j) {
  if (k.weight_zero_point == 0) return sum;
  const int32_t taps = Min(k.filter_width - first, 4);
  const auto ones = [&](int32_t tap) {
    return tap < taps ? 1U << 8 * InterleavedPosition(taps, tap, j) : 0;
  };
  const uint32_t zeros = (ones(0) | ones(1) | ones(2) | ones(3)) * (k.weight_zero_point & 0xFF);
  return Q6_Vw_vsub_VwVw(sum, Q6_Vw_vrmpy_VbVb(inputs, Q6_V_vsplat_R(zeros)));
}

// One image's share of a call.
struct Tile {
  const uint8_t* input;
  int32_t input_rows;
  int32_t top;  // The first row of the first window, counted from `input`.
  uint8_t* output;
  int32_t rows;
  int32_t input_row_pitch;
  int32_t output_row_pitch;
  // If a strip is one chunk of one pixel's channels, the input's pixels are `pixel_pitch` apart.
  bool by_chunk = false;
  int32_t pixel_pitch = 0;
};

// The constants of the strips that start at one phase.
class Tables {
 public:
  Tables(const DepthwiseConstants& k, const uint8_t* first) : k_(k), first_(first) {}

  void PreventHoisting() { hexagon::PreventHoisting(first_); }

  Vector Bias(int32_t j) const { return At(0, j); }
  Vector Weights(int32_t y, int32_t x, int32_t j) const {
    return At(FirstWeights(k_) + y * TapGroups(k_) + x / 4, j);
  }
  // As far as one sum can be.
  Vector Scale(Vector sum, int32_t j) const {
    if (IsWide(k_)) return sum;
    const Requantisation& r = k_.requantisation;
    if (r.per_channel != 0) return ScaleToHalves(r, sum, At(1, j), At(2, j));
    return ScaleToHalves(r, sum, Q6_V_vsplat_R(r.multiplier), r.shift);
  }
  Vector Finish(const Quad& scaled) const {
    const Requantisation& r = k_.requantisation;
    if (!IsWide(k_)) return FinishInterleaved(r, scaled.of);
    const auto result = [&](int32_t pair) {
      const Vector low = scaled.of[2 * pair];
      const Vector high = scaled.of[2 * pair + 1];
      return ScaleWide(r, k_.wide,
                       {Q6_Vw_vaslacc_VwVwR(low, high, 8), Q6_Vw_vasracc_VwVwR(high, low, 8)},
                       [&](int32_t word) { return At(pair, word); });
    };
    return ClampHalves(r, Q6_Vh_vsat_VwVw(result(1), result(0)));
  }

 private:
  // Two kinds share a base, as a load reaches only eight vectors from one.
  Vector At(int32_t kind, int32_t j) const {
    const uint8_t* base = OpaqueOffset(first_, (kind | 1) * 4 * k_.table_bytes);
    return Load(base + (kind % 2 * 4 - 4 + j) * k_.table_bytes, k_.aligned_tables != 0);
  }

  const DepthwiseConstants& k_;
  const uint8_t* first_;
};

class Strip {
 public:
  // `start` counts bytes along a whole row of output. `source` counts them along the tile's rows of
  // input, from the padding's start, and `destination` along its rows of output.
  Strip(const DepthwiseConstants& k, const Tile& tile, const uint8_t* tables, int32_t start,
        int32_t source, int32_t destination, int32_t bytes, bool partial, Mask* inside)
      : k_(k),
        tile_(tile),
        input_(tile.input + source - k.pad_left * (tile.by_chunk ? tile.pixel_pitch : k.channels)),
        padding_(tables + k.lanes_offset + kVectorBytes),
        output_(tile.output + destination),
        bytes_(bytes),
        partial_(partial),
        inside_(inside) {
    const Vector lanes = LoadAligned(tables + k.lanes_offset);
    const auto before = [&](int32_t pixel) {
      const int32_t count = Min(Max(pixel * k.channels - start, 0), kVectorBytes);
      return Q6_Q_vcmp_gt_VubVub(Q6_Vb_vsplat_R(count), lanes);
    };
    UNROLLED
    for (int32_t x = 0; x < k.filter_width; ++x) {
      const int32_t first = FirstInside(x);
      const int32_t end = EndInside(x);
      inside_[x] = first == 0              ? before(end)
                   : end >= k.output_width ? Q6_Q_not_Q(before(first))
                                           : Q6_Q_and_QQn(before(end), before(first));
    }
  }

  // Goes sum by sum over a block's inputs, and keeps those that the next block shares.
  void Roll(Tables tables) const {
    const int32_t span = BlockSpan(k_);
    const int32_t fresh = Min(k_.block_rows * k_.row_stride, span);
    const int32_t kept = span - fresh;
    Quad window[kMaxRollingRows];
    UNROLLED
    for (int32_t y = 0; y < kept; ++y) window[y + fresh] = Inputs(tile_.top + y, 0);
    int32_t row = 0;
    AS_WRITTEN
    do {
      tables.PreventHoisting();
      UNROLLED
      for (int32_t y = 0; y < span; ++y) {
        window[y] = y < kept ? window[y + fresh] : Inputs(tile_.top + row * k_.row_stride + y, 0);
      }
      Quad halves[kMaxBlockRows];
      UNROLLED
      for (int32_t j = 0; j < 4; ++j) {
        UNROLLED
        for (int32_t r = 0; r < k_.block_rows; ++r) {
          Vector sum = tables.Bias(j);
          UNROLLED
          for (int32_t y = 0; y < k_.filter_height; ++y) {
            const Vector inputs = window[r * k_.row_stride + y].of[j];
            const Vector weights = tables.Weights(y, 0, j);
            // An accumulating vrmpy of two vectors would take both multipliers.
            const Vector products = IsUnsigned(k_, j) ? Q6_Vw_vrmpy_VubVb(inputs, weights)
                                                      : Q6_Vw_vrmpy_VbVb(inputs, weights);
            sum = IsWide(k_) && y == 0 ? products : Q6_Vw_vadd_VwVw(sum, products);
            sum = LessZeroPoint(k_, sum, inputs, 0, j);
          }
          halves[r].of[j] = tables.Scale(sum, j);
        }
      }
      PutBlock(tables, row, halves);
      row += k_.block_rows;
    } while (row < tile_.rows);
  }

  // Goes input row by input row, and adds each to all the rows of a block that need it.
  void Sweep(Tables tables) const {
    int32_t row = 0;
    AS_WRITTEN
    do {
      tables.PreventHoisting();
      Quad sums[kMaxBlockRows];
      UNROLLED
      for (int32_t i = 0; i < 4 * k_.block_rows; ++i) {
        sums[i / 4].of[i % 4] = IsWide(k_) ? Q6_V_vzero() : tables.Bias(i % 4);
      }
      const int32_t top = tile_.top + row * k_.row_stride;
      if (k_.block_rows == 1) {
        ROLLED
        for (int32_t y = 0; y < k_.filter_height; ++y) {
          AddRow(tables, top + y * k_.row_dilation, y, sums);
        }
      } else {
        UNROLLED
        for (int32_t y = 0; y < BlockSpan(k_); ++y) {
          AddRow(tables, top + y, y, sums);
          tables.PreventHoisting();
        }
      }
      UNROLLED
      for (int32_t i = 0; i < 4 * k_.block_rows; ++i) {
        sums[i / 4].of[i % 4] = tables.Scale(sums[i / 4].of[i % 4], i % 4);
      }
      PutBlock(tables, row, sums);
      row += k_.block_rows;
    } while (row < tile_.rows);
  }

 private:
  // The output pixels whose tap `x` is not padding are those from the first to before the end.
  int32_t FirstInside(int32_t x) const { return PixelsBefore(0, x); }
  int32_t EndInside(int32_t x) const { return PixelsBefore(k_.width, x); }
  int32_t PixelsBefore(int32_t column, int32_t x) const {
    const int32_t distance = Max(column + k_.pad_left - x * k_.column_dilation, 0);
    return (distance + k_.column_stride - 1) / k_.column_stride;
  }

  Vector Tap(const uint8_t* row, int32_t x) const {
    const int32_t pixel = x * k_.column_dilation;
    if (k_.gather == Gather::kPixel && k_.span > k_.channels)
      return Pixels(row + pixel * k_.channels);
    if (k_.gather != Gather::kDealt) return LoadAt(row, pixel * k_.channels);
    const int32_t even = pixel / 2 * 2;
    const VectorPair dealt = Q6_W_vdeal_VVR(LoadAt(row, even * k_.channels + kVectorBytes),
                                            LoadAt(row, even * k_.channels), -k_.channels);
    return pixel == even ? Q6_V_lo_W(dealt) : Q6_V_hi_W(dealt);
  }

  // Shifts each pixel in from the top. The last shift brings the first pixel to the bottom.
  Vector Pixels(const uint8_t* first) const {
    const int32_t count = k_.span / k_.channels;
    Vector pixels = Load(first + k_.channels - kVectorBytes);
    UNROLLED
    for (int32_t i = 1; i < count; ++i) {
      const int32_t shift = i + 1 < count ? k_.channels : kVectorBytes - i * k_.channels;
      pixels = Q6_V_valign_VVR(Load(first + i * k_.column_stride * k_.channels), pixels, shift);
    }
    return pixels;
  }

  // `offset` counts from the padding's start.
  Vector LoadAt(const uint8_t* row, int32_t offset) const {
    if (k_.aligned_input == 0) return Load(row + offset);
    const int32_t left = k_.pad_left * k_.channels;
    const auto* aligned =
        static_cast<const uint8_t*>(__builtin_assume_aligned(row + left, kVectorBytes));
    // Taps that are further apart share no aligned load.
    return k_.column_dilation * k_.channels < kVectorBytes || k_.channels % kVectorBytes == 0
               ? LoadShifted(aligned, offset - left)
               : Load(aligned + offset - left);
  }

  // Up to four taps of one row, from tap `first`.
  Quad Inputs(int32_t y, int32_t first) const {
    const bool is_input = static_cast<uint32_t>(y) < static_cast<uint32_t>(tile_.input_rows);
    // The row of padding is placed so that its taps are aligned as the input's are.
    const uint8_t* row = is_input ? input_ + y * tile_.input_row_pitch
                                  : padding_ + (-k_.pad_left * k_.channels & (kVectorBytes - 1));
    const int32_t tap_pitch = is_input ? tile_.pixel_pitch * k_.column_dilation : 0;
    const int32_t count = Min(k_.filter_width - first, 4);
    Vector taps[4];
    UNROLLED
    for (int32_t i = 0; i < count; ++i) {
      const int32_t x = first + i;
      taps[i] = tile_.by_chunk ? Load(row + x * tap_pitch, k_.aligned_input != 0) : Tap(row, x);
      if (FirstInside(x) > 0 || EndInside(x) < k_.output_width) {
        taps[i] = Q6_V_vmux_QVV(inside_[x], taps[i], Q6_Vb_vsplat_R(k_.pad_value));
      }
    }
    return Interleave(taps, count);
  }

  // `y` is the row of the filter at which the block's first output meets `input_row`.
  void AddRow(const Tables& tables, int32_t input_row, int32_t y, Quad* sums) const {
    UNROLLED
    for (int32_t x = 0; x < k_.filter_width; x += 4) {
      const Quad inputs = Inputs(input_row, x);
      UNROLLED
      for (int32_t i = 0; i < 4 * k_.block_rows; ++i) {
        const int32_t own = y - i / 4 * k_.row_stride;
        if (own < 0 || own >= k_.filter_height) continue;
        const int32_t j = i % 4;
        const Vector weights = tables.Weights(own, x, j);
        Vector& sum = sums[i / 4].of[j];
        sum = IsUnsigned(k_, j) ? Q6_Vw_vrmpyacc_VwVubVb(sum, inputs.of[j], weights)
                                : Q6_Vw_vrmpyacc_VwVbVb(sum, inputs.of[j], weights);
        sum = LessZeroPoint(k_, sum, inputs.of[j], x, j);
      }
    }
  }

  // Rows past the tile's end land on its last row, before that is written.
  void PutBlock(const Tables& tables, int32_t first, const Quad* halves) const {
    UNROLLED
    for (int32_t r = k_.block_rows - 1; r >= 0; --r) {
      Put(r == 0 ? first : Min(first + r, tile_.rows - 1), tables.Finish(halves[r]));
    }
  }

  void Put(int32_t row, Vector result) const {
    uint8_t* to = output_ + row * tile_.output_row_pitch;
    if (partial_) return StorePart(to, result, bytes_);
    Store(to, result, k_.aligned_output != 0);
  }

  const DepthwiseConstants& k_;
  const Tile& tile_;
  const uint8_t* input_;
  const uint8_t* padding_;
  uint8_t* output_;
  int32_t bytes_;
  bool partial_;
  Mask* inside_;
};

// The tile holds bytes `begin` to `end` of each row of output, and its rows of input start at byte
// `input_begin`. `begin` is a multiple of the period.
void ComputeColumns(const DepthwiseConstants& k, const Tile& tile, const uint8_t* tables,
                    int32_t input_begin, int32_t begin, int32_t end, bool whole_rows) {
  const int32_t row_bytes = k.output_width * k.channels;
  const bool by_pixel = k.gather == Gather::kPixel;
  ROLLED
  for (int32_t index = 0; index < Phases(k); ++index) {
    const int32_t first = PhaseStart(k, index);
    const Tables phase(
        k, tables + (k.phase_pitch != 0 ? index * k.phase_pitch
                                        : static_cast<uint32_t>(first) % k.table_period));
    Mask inside[kMaxDepthwiseTaps];
    const bool ends_row = !by_pixel && index == RegularPhases(k);
    const int32_t skipped = ends_row ? 0 : begin;
    const int32_t limit = by_pixel ? end : Min(end, RegularEnd(k));
    int32_t start = skipped + first;
    int32_t source =
        skipped * k.column_stride + (by_pixel ? first : first * k.column_stride) - input_begin;
    if (!whole_rows && (ends_row ? end < row_bytes : start >= limit)) continue;
    ROLLED
    do {
      const int32_t bytes = Min(Min(k.span - first, row_bytes - start), kVectorBytes);
      KeepDmaGoing();
      const Strip strip(k, tile, tables, start, source, start - begin, bytes, k.partial_stores != 0,
                        inside);
      k.rolling != 0 ? strip.Roll(phase) : strip.Sweep(phase);
      start += k.period;
      source += k.period * k.column_stride;
    } while (start < limit);
  }
}

// `bytes` of the channels from `channel` on, in every pixel.
void ComputeChunk(const DepthwiseConstants& k, const Tile& tile, const uint8_t* tables,
                  int32_t output_pixel_pitch, int32_t channel, int32_t bytes, bool partial) {
  Mask inside[kMaxDepthwiseTaps];
  ROLLED
  for (int32_t x = 0; x < k.output_width; ++x) {
    KeepDmaGoing();
    const Strip strip(k, tile, tables, x * kVectorBytes,
                      x * k.column_stride * tile.pixel_pitch + channel,
                      x * output_pixel_pitch + channel, bytes, partial, inside);
    k.rolling != 0 ? strip.Roll({k, tables}) : strip.Sweep({k, tables});
  }
}

int32_t TopOf(const DepthwiseConstants& k, int32_t first_row) {
  return Min(first_row * k.row_stride - k.pad_top, 0);
}

}  // namespace

extern "C" {

void hvx_depthwise_v3(const DepthwiseConstants& k, const uint8_t* input, intptr_t /*images*/,
                      intptr_t input_rows, intptr_t input_image_pitch, intptr_t /*row_pitch*/,
                      const uint8_t* tables, uint8_t* output, intptr_t images, intptr_t rows,
                      intptr_t output_image_pitch, intptr_t /*row_pitch*/, intptr_t first_row) {
  const int32_t row_bytes = k.output_width * k.channels;
  ROLLED
  for (; images > 0; --images, input += input_image_pitch, output += output_image_pitch) {
    const Tile tile = {
        input, input_rows, TopOf(k, first_row), output, rows, k.width * k.channels, row_bytes};
    ComputeColumns(k, tile, tables, 0, 0, row_bytes, /*whole_rows=*/true);
  }
}

void hvx_depthwise_columns_v2(const DepthwiseConstants& k, const uint8_t* input,
                              intptr_t /*images*/, intptr_t input_rows, intptr_t /*bytes*/,
                              intptr_t input_image_pitch, intptr_t input_row_pitch,
                              const uint8_t* tables, uint8_t* output, intptr_t images,
                              intptr_t rows, intptr_t bytes, intptr_t output_image_pitch,
                              intptr_t output_row_pitch, intptr_t first_row,
                              intptr_t first_period) {
  const int32_t begin = first_period * k.period;
  const int32_t input_begin = Max(begin * k.column_stride - LeftHalo(k), 0);
  ROLLED
  for (; images > 0; --images, input += input_image_pitch, output += output_image_pitch) {
    const Tile tile = {input, input_rows,      TopOf(k, first_row), output,
                       rows,  input_row_pitch, output_row_pitch};
    ComputeColumns(k, tile, tables, input_begin, begin, begin + bytes, /*whole_rows=*/false);
  }
}

void hvx_depthwise_channels_v2(const DepthwiseConstants& k, const uint8_t* input,
                               intptr_t /*images*/, uintptr_t input_pixels, intptr_t /*channels*/,
                               intptr_t input_image_pitch, intptr_t input_pixel_pitch,
                               const uint8_t* tables, intptr_t /*chunks*/, uint8_t* output,
                               intptr_t images, uintptr_t pixels, intptr_t channels,
                               intptr_t output_image_pitch, intptr_t output_pixel_pitch,
                               intptr_t first_row) {
  ROLLED
  for (; images > 0; --images, input += input_image_pitch, output += output_image_pitch) {
    const Tile tile = {.input = input,
                       .input_rows = static_cast<int32_t>(input_pixels / k.width),
                       .top = TopOf(k, first_row),
                       .output = output,
                       .rows = static_cast<int32_t>(pixels / k.output_width),
                       .input_row_pitch = k.width * input_pixel_pitch,
                       .output_row_pitch = k.output_width * output_pixel_pitch,
                       .by_chunk = true,
                       .pixel_pitch = input_pixel_pitch};
    const uint8_t* chunk = tables;
    int32_t c = 0;
    ROLLED
    for (; c + kVectorBytes <= channels; c += kVectorBytes, chunk += ChunkBytes(k)) {
      ComputeChunk(k, tile, chunk, output_pixel_pitch, c, kVectorBytes, /*partial=*/false);
    }
    if (k.partial_stores != 0 && c < channels) {
      ComputeChunk(k, tile, chunk, output_pixel_pitch, c, channels - c, /*partial=*/true);
    }
  }
}

}  // extern "C"

}  // namespace sluice::hexagon
