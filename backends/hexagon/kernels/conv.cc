#include "backends/hexagon/kernels/conv.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/requantise.h"
#include "backends/hexagon/kernels/requantise_wide.h"
#include "backends/hexagon/kernels/staging.h"

namespace sluice::hexagon {
namespace {

// Stages what `rows` rows of output need, from input row `first` on.
void StagePatch(const ConvConstants& k, uint8_t* to, const uint8_t* input, int32_t input_rows,
                int32_t first, int32_t rows) {
  const int32_t staged_rows = StagedRows(k, rows);
  if (k.pointwise != 0) return StagePixels(k, to, input + first * InputPixelBytes(k), rows);
  if (k.flat != 0) return StageColumn(k, to, input, input_rows, first, staged_rows);
  StageRows(k, to, input, input_rows, first, first + staged_rows, 1);
  if (k.shift == 4) return;
  ROLLED
  for (int32_t i = 0; i < staged_rows * k.row_pitch; i += kVectorBytes) {
    UNROLLED
    for (int32_t copy = 1; copy < Copies(k); ++copy) {
      StoreAligned(to + copy * k.copy_pitch + i, Load(to + i + copy * k.shift));
      if (Planes(k) == 1) continue;
      uint8_t* const low = to + k.plane_pitch;
      StoreAligned(low + copy * k.copy_pitch + i, Load(low + i + copy * k.shift));
    }
  }
}

int32_t ColumnOffset(const ConvConstants& k, int32_t column) {
  const int32_t start = column * k.group_pitch;
  return start + start % 4 / k.shift * k.copy_pitch;
}

// What one stretch of code will read of a filter row, in the order in which it will.
void PrefetchRanges(const ConvConstants& k, const uint8_t* words) {
  UNROLLED
  for (int32_t i = 0; i < k.prefetch_lines * k.prefetch_ranges; ++i) {
    const int32_t range = i % k.prefetch_ranges;
    Prefetch(words + (k.prefetch_columns != 0 ? ColumnOffset(k, range) : range * k.copy_pitch) +
             i / k.prefetch_ranges * kL1LineBytes);
  }
}

// Prefetches what no block will: the first words of the first block, or else all `rows`.
void PrefetchPatch(const ConvConstants& k, const uint8_t* patch, int32_t rows) {
  if (k.prefetch_lines == 0) {
    const uint32_t bytes = (Copies(k) - 1) * k.copy_pitch + StagedRows(k, rows) * k.row_pitch;
    PrefetchLines(patch, bytes / kL1LineBytes + 1);
    if (Planes(k) > 1) PrefetchLines(patch + k.plane_pitch, bytes / kL1LineBytes + 1);
    return;
  }
  ROLLED
  for (int32_t y = 0; y < (k.unroll_rows != 0 ? k.filter_rows : 1); ++y) {
    PrefetchRanges(k, patch + y * k.filter_row_pitch);
  }
}

// Separate from Block: LLVM can keep these arrays in registers only after it has turned Block's own
// fields into constants.
struct Sums {
  Vector lanes[kMaxConvSums];
  Vector high[kMaxConvSums];  // Of the high bytes of a 16-bit input.
  uint64_t columns[kMaxConvColumns / 2];
  uint32_t words[2][kMaxConvColumns + 1];
};

struct Chunk {
  const Vector* start;
  const Vector* head;
  const Vector* earlier_sums =
      nullptr;  // If `resumes`, a block starts from these, not from biases.
  bool resumes = false;
};

class Block {
 public:
  Block(const ConvConstants& k, const Chunk& chunk, Sums& sums)
      : k_(k),
        sums_(sums.lanes),
        high_sums_(sums.high),
        column_sums_(sums.columns),
        first_(sums.words[0]),
        second_(sums.words[1]),
        head_(chunk.head),
        weights_(chunk.start + HeadVectors(k)) {
    UNROLLED
    for (int32_t i = 0; i < k.groups * k.vectors; ++i) {
      sums_[i] = chunk.resumes ? VectorAt(chunk.earlier_sums, i) : head_[i % k.vectors];
    }
    UNROLLED
    for (uint64_t& pair : sums.columns) pair = 0;
  }

  // `next` is the next block's window.
  void Accumulate(const uint8_t* window, const uint8_t* next) {
    if (k_.unroll_rows != 0) {
      UNROLLED
      for (int32_t y = 0; y < k_.filter_rows; ++y) {
        AddRow(window + y * k_.filter_row_pitch, next + y * k_.filter_row_pitch);
      }
    } else {
      AS_WRITTEN
      for (int32_t y = 0; y < k_.filter_rows; ++y, window += k_.filter_row_pitch) {
        AddRow(window, y + 1 < k_.filter_rows ? window + k_.filter_row_pitch : next);
      }
    }
  }

  // The same for a 16-bit input.
  void AccumulatePlanes(const uint8_t* window, const uint8_t* next) {
    const Vector* const weights = weights_;
    Accumulate(window, window + k_.plane_pitch);
    UNROLLED
    for (int32_t i = 0; i < k_.groups * k_.vectors; ++i) high_sums_[i] = Exact(i);
    UNROLLED
    for (int32_t i = 0; i < k_.groups * k_.vectors; ++i) {
      sums_[i] = Q6_Vw_vasl_VwR(high_sums_[i], 8);
    }
    UNROLLED
    for (int32_t i = 0; i < kMaxConvColumns / 2; ++i) column_sums_[i] = 0;
    weights_ = weights;
    PreventHoisting(weights_);
    Accumulate(window + k_.plane_pitch, next);
  }

  // A group of fewer than 128 bytes overruns into the next, so they are stored in rising order.
  void Finish(uint8_t* to, int32_t pitch) {
    const int32_t count = k_.groups * k_.vectors;
    const int32_t each = kVectorBytes / ResultBytes(k_);
    Vector bytes[kMaxConvSums / 2 + 1];
    UNROLLED
    for (int32_t i = 0; i < count; i += each) {
      bytes[i / each] = bytes[i / each + 1] =
          k_.wide != WideScaling::kNone ? WideResults(i, count) : Results(i, count);
    }
    if (IsContiguous(k_)) {
      UNROLLED
      for (int32_t i = 0; i < count; i += each) {
        Store(to + i * ResultBytes(k_), bytes[i / each], k_.aligned_output != 0);
      }
      return;
    }
    UNROLLED
    for (int32_t group = 0; group < k_.groups; ++group) {
      UNROLLED
      for (int32_t i = 0; i < k_.group_bytes; i += kVectorBytes) {
        const int32_t offset = Min(i, Max(k_.group_bytes - kVectorBytes, 0));
        const int32_t at = group * k_.vectors * ResultBytes(k_) + offset;
        const Vector* pair = &bytes[at / kVectorBytes];
        Store(
            to + group * pitch + offset,
            at % kVectorBytes == 0 ? pair[0] : Q6_V_valign_VVR(pair[1], pair[0], at % kVectorBytes),
            k_.aligned_output != 0);
      }
    }
  }

  // For the next part.
  void Save(Vector* to) const {
    UNROLLED
    for (int32_t i = 0; i < k_.groups * k_.vectors; ++i) to[i] = Exact(i);
  }

  // How far from its start a block of a layer with one chunk stores.
  static int32_t Reach(const ConvConstants& k) {
    if (IsContiguous(k)) return VectorsOf(k.groups * k.group_bytes) * kVectorBytes;
    return (k.groups - 1) * k.group_bytes + Max(k.group_bytes, kVectorBytes);
  }

 private:
  void AddRow(const uint8_t* row, const uint8_t* next) {
    AS_WRITTEN
    for (int32_t run = 0; run < k_.row_runs; ++run, row += k_.run_pitch) {
      AddRun(row, run + 1 < k_.row_runs ? row + k_.run_pitch : next);
    }
  }

  void AddRun(const uint8_t* run, const uint8_t* next) {
    const int32_t trips = k_.run_words / k_.loop_words;
    const int32_t tail = k_.run_words % k_.loop_words;
    AS_WRITTEN
    for (int32_t trip = 0; trip < trips; ++trip) {
      const auto* words = reinterpret_cast<const Word*>(run);
      run += k_.loop_words * 4;
      AddWords(words, k_.loop_words, tail > 0 || trip + 1 < trips ? run : next);
    }
    AddWords(reinterpret_cast<const Word*>(run), tail, next);
  }

  void AddWords(const Word* words, int32_t count, const uint8_t* next) {
    // Where runs overlap, a column would otherwise reuse the words that its neighbour loaded.
    const int32_t apart =
        k_.group_pitch < k_.run_words * 4 ? Max(k_.group_pitch / 8 * 2, 2) : count;
    UNROLLED
    for (int32_t i = 0; i < count; i += 2) {
      const Word* pair = i < apart ? words + i : OpaqueOffset(words, i / apart * apart) + i % apart;
      LoadPair(pair, i + 1 < count);
      Multiply(first_, i);
      if (i + 1 < count) Multiply(second_, i + 1);
      if (k_.spare_lane == 0) SumColumns();
    }
    weights_ += count * k_.overlap * k_.vectors;
    // LLVM moves no load past a prefetch, so they go where the last multiplies can hide them.
    if (count > 0) PrefetchRanges(k_, next);
  }

  // One word of each column, and if `both`, the word after it.
  void LoadPair(const Word* words, bool both) {
    UNROLLED
    for (int32_t column = 0; column < Columns(k_); ++column) {
      const Word* word = words + ColumnOffset(k_, column) / 4;
      if (k_.double_loads != 0) {
        const uint64_t pair = *reinterpret_cast<const WordPair*>(word);
        first_[column] = pair;
        second_[column] = pair >> 32;
      } else {
        first_[column] = word[0];
        second_[column] = both ? word[1] : 0;
      }
    }
    first_[Columns(k_)] = second_[Columns(k_)] = 0;
  }

  // `words` are word `i` of each column.
  void Multiply(const uint32_t* words, int32_t i) {
    const int32_t count = k_.overlap * k_.vectors;
    UNROLLED
    for (int32_t j = 0; j < count; ++j) {
      const Vector weights = VectorAt(weights_, i * count + j);
      UNROLLED
      for (int32_t group = 0; group < k_.groups; ++group) {
        Vector& sum = sums_[group * k_.vectors + j % k_.vectors];
        sum = Q6_Vuw_vrmpyacc_VuwVubRub(sum, weights, words[group + j / k_.vectors]);
      }
    }
  }

  // One vraddub sums two words each of two columns, so their sums are kept in pairs.
  void SumColumns() {
    UNROLLED
    for (int32_t i = 0; i < Columns(k_); i += 2) {
      column_sums_[i / 2] = __builtin_HEXAGON_A2_vraddub_acc(
          column_sums_[i / 2], uint64_t{first_[i + 1]} << 32 | first_[i],
          uint64_t{second_[i + 1]} << 32 | second_[i]);
    }
  }

  // What the offset of the weights added to each of a group's sums.
  Vector Excess(int32_t group) const {
    if (k_.spare_lane != 0) {
      return Q6_V_vdelta_VV(sums_[(group + 1) * k_.vectors - 1],
                            VectorAt(head_, HeadVectors(k_) - 1));
    }
    uint32_t window_sum = 0;
    UNROLLED
    for (int32_t j = 0; j < k_.overlap; ++j) {
      const int32_t column = group + j;
      window_sum += static_cast<uint32_t>(column_sums_[column / 2] >> (column % 2 * 32));
    }
    return Q6_V_vsplat_R(k_.weight_offset == 128 ? __builtin_HEXAGON_S2_asl_i_r(window_sum, 7)
                                                 : window_sum * k_.weight_offset);
  }

  Vector Exact(int32_t i) const {
    // The low bytes of 16-bit weights are unsigned as they are.
    if (WeightPlanes(k_) > 1 && i % 2 != 0) return sums_[i];
    return Q6_Vw_vsub_VwVw(sums_[i], Excess(i / k_.vectors));
  }

  Vector Scaled(int32_t i) const {
    const Requantisation& r = k_.requantisation;
    const Vector sum = Exact(i);
    if (r.per_channel == 0) {
      return ScaleToHalves(r, sum, Q6_V_vsplat_R(r.multiplier), Q6_V_vsplat_R(r.shift));
    }
    return ScaleToHalves(r, sum, VectorAt(head_, k_.vectors + i % k_.vectors),
                         VectorAt(head_, 2 * k_.vectors + i % k_.vectors));
  }

  // A vector of output, from the sums from `first` on. There are `count` in all.
  Vector Results(int32_t first, int32_t count) const {
    Vector halves[4];
    UNROLLED
    for (int32_t j = 0; j < 4; ++j) halves[j] = Scaled(Min(first + j, count - 1));
    return FinishInOrder(k_.requantisation, halves);
  }

  WideSum WideSumOf(int32_t i) const {
    const Vector low = Q6_Vw_vsub_VwVw(Exact(i), Q6_Vw_vasl_VwR(high_sums_[i], 8));
    return {Exact(i), Q6_Vw_vasracc_VwVwR(high_sums_[i], low, 8)};
  }

  Vector WideResults(int32_t first, int32_t count) const {
    const Requantisation& r = k_.requantisation;
    const auto scaled = [&](int32_t i) {
      if (WeightPlanes(k_) > 1) return ScaleProduct(r, WideSumOf(i), WideSumOf(i + 1));
      return ScaleWide(r, k_.wide, WideSumOf(i), [&](int32_t word) {
        return VectorAt(head_, (1 + word) * k_.vectors + i % k_.vectors);
      });
    };
    const int32_t second = Min(first + WeightPlanes(k_), count - WeightPlanes(k_));
    return ClampHalves(r, Q6_Vh_vpack_VwVw_sat(scaled(second), scaled(first)));
  }

  const ConvConstants& k_;
  Vector* sums_;
  Vector* high_sums_;
  uint64_t* column_sums_;
  uint32_t* first_;
  uint32_t* second_;
  const Vector* head_;
  const Vector* weights_;
};

// Where one chunk of a tile's output goes.
struct Destination {
  uint8_t* end;  // Of the last pixel's bytes in this chunk, were it full.
  int32_t pixel_pitch;
  int32_t channels;
};

// Blocks overrun into later pixels, which are computed afterwards. One that would overrun the view
// goes through `spare`.
void ComputeBlock(const ConvConstants& k, const uint8_t* window, const uint8_t* next,
                  const Chunk& chunk, uint8_t* to, const Destination& destination, uint8_t* spare) {
  const int32_t pitch = k.one_chunk != 0 ? k.group_bytes : destination.pixel_pitch;
  const int32_t left = destination.end - to;
  const bool direct = k.one_chunk != 0 ? left >= Block::Reach(k)
                                       : k.group_bytes >= kVectorBytes &&
                                             destination.channels == k.group_bytes &&
                                             left > (k.groups - 1) * pitch;
  Sums sums;
  Block block(k, chunk, sums);
  Planes(k) > 1 ? block.AccumulatePlanes(window, next) : block.Accumulate(window, next);
  block.Finish(direct ? to : spare, direct ? pitch : k.group_bytes);
  if (__builtin_expect(direct, 1)) return;
  if (k.one_chunk != 0) return CopyRows(to, 0, spare, 0, 1, Min(left, k.groups * k.group_bytes));
  int32_t pixels = 1;
  UNROLLED
  for (int32_t group = 1; group < k.groups; ++group) pixels += left > group * pitch ? 1 : 0;
  CopyRows(to, pitch, spare, k.group_bytes, pixels, destination.channels);
}

// `heads` is null if the chunks' own serve.
void Convolve(const ConvConstants& k, const uint8_t* input, int32_t input_rows,
              int32_t input_image_pitch, const Vector* weights, const Vector* heads,
              uint8_t* output, int32_t images, int32_t channels, int32_t output_image_pitch,
              int32_t output_pixel_pitch, uint8_t* scratch, int32_t first_row, int32_t rows) {
  if (k.one_chunk != 0) channels = output_pixel_pitch = k.group_bytes / k.group_pixels;
  uint8_t* const patch = scratch + k.patch_offset;
  const int32_t top = Min(first_row * k.row_stride - k.pad_top, 0);
  const int32_t block_pixels = k.groups * k.group_pixels;
  ROLLED
  for (; images > 0; --images, input += input_image_pitch, output += output_image_pitch) {
    ROLLED
    for (int32_t y = 0; y < rows; y += k.patch_rows) {
      const int32_t patch_rows = Min(k.patch_rows, rows - y);
      StagePatch(k, patch, input, input_rows, top + y * k.row_stride, patch_rows);
      PrefetchPatch(k, patch, patch_rows);
      const int32_t lines = k.flat != 0 ? 1 : patch_rows;
      const Vector* chunk = weights;
      const Vector* head = heads;
      ROLLED
      for (int32_t c = 0; c < channels; c += k.group_bytes, chunk += k.chunk_bytes / kVectorBytes) {
        const int32_t chunk_channels = Min(k.group_bytes, channels - c);
        const Destination destination = {
            output + (rows * k.output_width - 1) * output_pixel_pitch + c + chunk_channels,
            output_pixel_pitch, chunk_channels};
        ROLLED
        for (int32_t line = 0; line < lines; ++line) {
          KeepDmaGoing();
          const uint8_t* window = patch + line * k.row_stride * k.row_pitch;
          const uint8_t* next_line = line + 1 < lines ? window + k.row_stride * k.row_pitch : patch;
          uint8_t* to = output + (y + line) * k.output_width * output_pixel_pitch + c;
          int32_t pixels = k.flat != 0 ? patch_rows : k.output_width;
          AS_WRITTEN
          do {
            PreventHoisting(chunk);
            if (heads != nullptr) PreventHoisting(head);
            const uint8_t* next =
                pixels > block_pixels ? window + k.groups * k.group_pitch : next_line;
            ComputeBlock(k, window, next, {chunk, heads != nullptr ? head : chunk}, to, destination,
                         scratch);
            window = next;
            to += block_pixels * output_pixel_pitch;
            pixels -= block_pixels;
          } while (pixels > 0);
        }
        if (heads != nullptr) head += HeadVectors(k);
      }
    }
  }
}

// A tile of one part of a pointwise layer.
struct Part {
  const uint8_t* input;
  int32_t pixels;
  int32_t input_pitch;
  const Vector* weights;
  int32_t chunks;
  uint8_t* sums;
  int32_t block_pitch;  // Of the sums.
  uint8_t* scratch;
};

void StagePart(const ConvConstants& k, uint8_t* to, const uint8_t* from, int32_t pitch,
               int32_t pixels) {
  if (pitch == k.channels) return StageBytes(k, to, from, pixels * k.channels);
  ROLLED
  for (; pixels > 0; --pixels, to += k.channels, from += pitch) {
    UNROLLED
    for (int32_t i = 0; i < k.channels; i += kVectorBytes) {
      Store(to + i, Q6_V_vxor_VV(Load(from + i), Q6_Vb_vsplat_R(0x80)),
            k.channels % kVectorBytes == 0);
    }
  }
}

// Calls compute(window, next window, chunk, first pixel, index of the chunk) for each block.
template <typename Compute>
void ForEachBlock(const ConvConstants& k, const Part& part, bool resumes, const Compute& compute) {
  uint8_t* const patch = part.scratch + k.patch_offset;
  const uint8_t* patch_sums = part.sums;
  ROLLED
  for (int32_t y = 0; y < part.pixels;
       y += k.patch_rows, patch_sums += k.patch_rows / k.groups * part.block_pitch) {
    const int32_t end = Min(y + k.patch_rows, part.pixels);
    StagePart(k, patch, part.input + y * part.input_pitch, part.input_pitch, end - y);
    PrefetchPatch(k, patch, end - y);
    const Vector* chunk = part.weights;
    ROLLED
    for (int32_t c = 0; c < part.chunks; ++c, chunk += k.chunk_bytes / kVectorBytes) {
      KeepDmaGoing();
      const uint8_t* window = patch;
      const uint8_t* sums = patch_sums + c * SumBytes(k);
      int32_t pixel = y;
      AS_WRITTEN
      do {
        PreventHoisting(chunk);
        const uint8_t* next = pixel + k.groups < end ? window + k.groups * k.group_pitch : patch;
        compute(window, next, Chunk{chunk, chunk, reinterpret_cast<const Vector*>(sums), resumes},
                pixel, c);
        window = next;
        sums += part.block_pitch;
        pixel += k.groups;
      } while (pixel < end);
    }
  }
}

void SumPart(const ConvConstants& k, const Part& part, bool resumes) {
  ForEachBlock(
      k, part, resumes,
      [&](const uint8_t* window, const uint8_t* next, const Chunk& chunk, int32_t, int32_t) {
        Sums sums;
        Block block(k, chunk, sums);
        block.Accumulate(window, next);
        block.Save(const_cast<Vector*>(chunk.earlier_sums));
      });
}

}  // namespace

extern "C" {

void hvx_conv_v3(const ConvConstants& k, const uint8_t* input, intptr_t /*images*/,
                 intptr_t input_rows, intptr_t input_image_pitch, intptr_t /*row_pitch*/,
                 const Vector* weights, intptr_t /*chunks*/, uint8_t* output, intptr_t images,
                 intptr_t /*pixels*/, intptr_t channels, intptr_t output_image_pitch,
                 intptr_t output_pixel_pitch, uint8_t* scratch, intptr_t /*scratch_bytes*/,
                 intptr_t first_row, intptr_t rows) {
  Convolve(k, input, input_rows, input_image_pitch, weights, nullptr, output, images, channels,
           output_image_pitch, output_pixel_pitch, scratch, first_row, rows);
}

void hvx_shared_conv_v2(const ConvConstants& k, const uint8_t* input, intptr_t /*images*/,
                        intptr_t input_rows, intptr_t input_image_pitch, intptr_t /*row_pitch*/,
                        const Vector* weights, intptr_t /*chunks*/, const Vector* heads,
                        intptr_t /*chunks*/, uint8_t* output, intptr_t images, intptr_t /*pixels*/,
                        intptr_t channels, intptr_t output_image_pitch, intptr_t output_pixel_pitch,
                        uint8_t* scratch, intptr_t /*scratch_bytes*/, intptr_t first_row,
                        intptr_t rows) {
  __builtin_assume(heads != nullptr);
  Convolve(k, input, input_rows, input_image_pitch, weights, heads, output, images, channels,
           output_image_pitch, output_pixel_pitch, scratch, first_row, rows);
}

void hvx_matmul(const ConvConstants& k, const uint8_t* input, intptr_t /*images*/,
                intptr_t input_rows, intptr_t input_image_pitch, intptr_t /*row_pitch*/,
                const uint8_t* weights, intptr_t /*images*/, intptr_t /*chunks*/,
                intptr_t weights_image_pitch, intptr_t /*chunk_pitch*/, uint8_t* output,
                intptr_t images, intptr_t rows, intptr_t channels, intptr_t output_image_pitch,
                intptr_t output_pixel_pitch, uint8_t* scratch, intptr_t /*scratch_bytes*/) {
  ROLLED
  for (int32_t i = 0; i < images; ++i) {
    Convolve(k, input + i * input_image_pitch, input_rows, 0,
             reinterpret_cast<const Vector*>(weights + i * weights_image_pitch), nullptr,
             output + i * output_image_pitch, 1, channels, 0, output_pixel_pitch, scratch, 0, rows);
  }
}

void hvx_conv_first_v2(const ConvConstants& k, const uint8_t* input, intptr_t pixels,
                       intptr_t input_pitch, const Vector* weights, intptr_t chunks, uint8_t* sums,
                       intptr_t /*blocks*/, intptr_t /*chunks*/, intptr_t block_pitch,
                       intptr_t /*chunk_pitch*/, uint8_t* scratch, intptr_t /*scratch_bytes*/) {
  SumPart(k, {input, pixels, input_pitch, weights, chunks, sums, block_pitch, scratch},
          /*resumes=*/false);
}

void hvx_conv_next_v2(const ConvConstants& k, const uint8_t* input, intptr_t pixels,
                      intptr_t input_pitch, const Vector* weights, intptr_t chunks, uint8_t* sums,
                      intptr_t /*blocks*/, intptr_t /*chunks*/, intptr_t block_pitch,
                      intptr_t /*chunk_pitch*/, uint8_t* scratch, intptr_t /*scratch_bytes*/) {
  SumPart(k, {input, pixels, input_pitch, weights, chunks, sums, block_pitch, scratch},
          /*resumes=*/true);
}

void hvx_conv_last_v2(const ConvConstants& k, const uint8_t* input, intptr_t pixels,
                      intptr_t input_pitch, const Vector* weights, intptr_t chunks, uint8_t* sums,
                      intptr_t /*blocks*/, intptr_t /*chunks*/, intptr_t block_pitch,
                      intptr_t /*chunk_pitch*/, uint8_t* output, intptr_t /*pixels*/,
                      intptr_t channels, intptr_t output_pitch, uint8_t* scratch,
                      intptr_t /*scratch_bytes*/) {
  if (k.one_chunk != 0) channels = output_pitch = k.group_bytes;
  const auto finish = [&](const uint8_t* window, const uint8_t* next, const Chunk& chunk,
                          int32_t pixel, int32_t index) {
    const int32_t c = index * k.group_bytes;
    const int32_t chunk_channels = Min(k.group_bytes, channels - c);
    ComputeBlock(
        k, window, next, chunk, output + pixel * output_pitch + c,
        {output + (pixels - 1) * output_pitch + c + chunk_channels, output_pitch, chunk_channels},
        scratch);
  };
  ForEachBlock(k, {input, pixels, input_pitch, weights, chunks, sums, block_pitch, scratch},
               /*resumes=*/true, finish);
}

}  // extern "C"

}  // namespace sluice::hexagon
