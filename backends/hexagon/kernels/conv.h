// Convolution and fully connected layers, on dense NHWC tensors.
//
// Output channels lie in the lanes, and activations are the scalar operands of vrmpy, which makes
// 256 MACs a packet. Scalar loads from VTCM are slow, so each patch of input is first staged,
// padded and made unsigned, in a small scratch buffer that stays in the cache. The vector operand
// must be unsigned too, so weights have 128 added, and that much of each window's sum is taken off
// again.
//
// A group is one or more neighbouring output pixels that share the lanes; more than one fills them
// when channels are few. A block is the groups that are computed at once. A chunk is the output
// channels of a block. Its constants start with a head: `vectors` vectors of biases, as many of
// multipliers and of shifts if they are per channel, and a control that spreads a spare lane if
// there is one. Then come `vectors` vectors of weights for each word of the window.
// hvx_shared_conv_v2 takes the chunks of another layer with the same weights, and heads of its own.
//
// A pointwise layer can also be summed in parts, each over some of its input channels, so that it
// needs fewer weights at once. hvx_conv_first_v2 starts from the biases and stores each block's
// sums, hvx_conv_next_v2 adds to them, and hvx_conv_last_v2 adds to them and requantises. A group
// is one pixel.
//
// A 16-bit input is staged as two planes of bytes, and a block sums over one and then the other. A
// head then has what the high bytes' sums start from, and the words of a WideScaling.
//
// hvx_matmul takes other chunks for each image, which hvx_pack makes.

#ifndef BACKENDS_HEXAGON_KERNELS_CONV_H_
#define BACKENDS_HEXAGON_KERNELS_CONV_H_

#include <stdint.h>

#include "backends/hexagon/kernels/constants.h"
#include "backends/hexagon/kernels/wide.h"

namespace sluice::hexagon {

inline constexpr int32_t kMaxConvGroups = 8;
inline constexpr int32_t kMaxConvColumns = 10;  // groups + overlap - 1
inline constexpr int32_t kMaxConvSums = 24;

struct ConvConstants : PatchConstants {
  int32_t pointwise;  // Flat, and each output takes one pixel of input, its own.
  // Where the patch starts in the scratch buffer. A block that cannot be stored whole goes before
  // it.
  int32_t patch_offset;
  // Words are loaded aligned. So if groups start between words, the patch is followed by a copy for
  // each multiple of `shift` below 4, which starts that many bytes into it.
  int32_t shift;
  int32_t copy_pitch;

  // A window is filter_rows x row_runs runs of contiguous words.
  int32_t filter_rows;
  int32_t filter_row_pitch;
  int32_t row_runs;
  int32_t run_pitch;
  int32_t run_words;
  // Above 1, a run is one group's pitch, and the window also takes the runs of the next groups.
  // Each word then serves this many groups, and has weights for each in turn.
  int32_t overlap;
  int32_t loop_words;  // Of a run, for each trip of its loop.
  int32_t unroll_rows;
  // Staging takes the patch out of L1. So each stretch of straight-line code prefetches for the
  // next: for each filter row, this many lines of each range. A range is a column, or if the
  // columns leave no gaps, a copy of the patch. With no lines, the patch is prefetched whole once
  // it is staged.
  int32_t prefetch_lines;
  int32_t prefetch_ranges;
  int32_t prefetch_columns;

  int32_t group_pixels;
  int32_t group_pitch;
  int32_t groups;
  int32_t vectors;
  int32_t group_bytes;  // Of output, in one chunk.
  int32_t one_chunk;
  int32_t chunk_bytes;  // Of constants.
  int32_t aligned_output;

  int32_t weight_offset;  // What was added to each weight.
  // No output takes a group's last lane, so it sums the excess, and the core need not.
  int32_t spare_lane;
  int32_t double_loads;  // Two words of a column at a time.
  Requantisation requantisation;
  WideScaling wide;
};

// A column is the words at one group's place.
constexpr int32_t Columns(const ConvConstants& k) { return k.groups + k.overlap - 1; }
// The vectors of sums that 32 outputs take.
constexpr int32_t WeightPlanes(const ConvConstants& k) {
  return k.wide == WideScaling::kProduct ? 2 : 1;
}
// Of a chunk, before its weights.
constexpr int32_t HeadVectors(const ConvConstants& k) {
  if (k.wide == WideScaling::kProduct) return k.vectors;
  const int32_t scale_words = k.requantisation.per_channel != 0 ? 2 : 0;
  return k.vectors * (1 + (k.wide != WideScaling::kNone ? kWideScaleWords : scale_words)) +
         k.spare_lane;
}
// Of output, from one vector of sums.
constexpr int32_t ResultBytes(const ConvConstants& k) {
  return kWordLanes * ActivationBytes(k.wide) / WeightPlanes(k);
}
// Whether a block's results fill its vectors, with no unused lanes between the groups.
constexpr bool IsContiguous(const ConvConstants& k) {
  return k.one_chunk != 0 && k.group_bytes == k.vectors * ResultBytes(k);
}
// Of one block's sums, between parts.
constexpr int32_t SumBytes(const ConvConstants& k) { return k.groups * k.vectors * kVectorBytes; }
constexpr int32_t Copies(const ConvConstants& k) { return 4 / k.shift; }
constexpr int32_t StagedRows(const ConvConstants& k, int32_t output_rows) {
  return (output_rows - 1) * k.row_stride + k.row_span;
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_KERNELS_CONV_H_
