// The core's cycles for each thing that a kernel does: packets, interlocks and L1 misses, but not
// L2 misses or waits for DMA. `./dev refit` rewrites the numbers, so keep each rate on one line.

#ifndef BACKENDS_HEXAGON_SELECT_RATES_H_
#define BACKENDS_HEXAGON_SELECT_RATES_H_

#include "backends/hexagon/select/estimate.h"

namespace sluice::hexagon {

// Staging a patch, for the convolution and planar kernels
inline constexpr Rate kStagedVector = {"staged.vector", 1.14};
inline constexpr Rate kStagedUnaligned = {"staged.unaligned", 2.22};
inline constexpr Rate kStagedRow = {"staged.row", 8.68};

// hvx_conv_v3
inline constexpr Rate kConvCall = {"conv.call", 57.6};
inline constexpr Rate kConvWordPacket = {"conv.word_packet", 1.05};
inline constexpr Rate kConvLateWeights = {"conv.late_weights", 0.07};
inline constexpr Rate kConvSum = {"conv.sum", 2.36};
inline constexpr Rate kConvWideSum = {"conv.wide_sum", 3.61};
inline constexpr Rate kConvLongSum = {"conv.long_sum", 12.5};
inline constexpr Rate kConvGroup = {"conv.group", 0.45};
inline constexpr Rate kConvBlock = {"conv.block", 16.4};
inline constexpr Rate kConvLoop = {"conv.loop", 2.78};
inline constexpr Rate kConvTrip = {"conv.trip", 2.19};
inline constexpr Rate kConvCopiedRow = {"conv.copied_row", 9.15};
inline constexpr Rate kConvStagedPixel = {"conv.staged_pixel", 1};
inline constexpr Rate kConvCopiedVector = {"conv.copied_vector", 4.18};
inline constexpr Rate kConvPrefetch = {"conv.prefetch", 0.76};
inline constexpr Rate kConvPrefetchedLine = {"conv.prefetched_line", 1.79};
inline constexpr Rate kConvBand = {"conv.band", 21};  // For each patch.

// hvx_pack
inline constexpr Rate kPackCall = {"pack.call", 28.1};
inline constexpr Rate kPackRows = {"pack.rows", 134};
inline constexpr Rate kPackWord = {"pack.word", 4.5};

// hvx_planar_v3
inline constexpr Rate kPlanarCall = {"planar.call", 39.4};
inline constexpr Rate kPlanarWordPacket = {"planar.word_packet", 0.99};
inline constexpr Rate kPlanarResult = {"planar.result", 11};
inline constexpr Rate kPlanarBlock = {"planar.block", 4.57};
inline constexpr Rate kPlanarPlane = {"planar.plane", 10.9};
inline constexpr Rate kPlanarTransposition = {"planar.transposition", 1.34};
inline constexpr Rate kPlanarTransposedPacket = {"planar.transposed_packet", 1.26};
inline constexpr Rate kPlanarMergedRow = {"planar.merged_row", 4.49};
inline constexpr Rate kPlanarBand = {"planar.band", 22.6};  // For each patch.
inline constexpr Rate kPlanarWeightLine = {"planar.weight_line", 12.3};

// hvx_depthwise_v3
inline constexpr Rate kDepthwiseCall = {"depthwise.call", 26.2};
inline constexpr Rate kDepthwiseStrip = {"depthwise.strip", 5.86};
inline constexpr Rate kDepthwiseMultiply = {"depthwise.multiply", 1.53};
inline constexpr Rate kDepthwiseLoad = {"depthwise.load", 0.4};
inline constexpr Rate kDepthwiseUnalignedLoad = {"depthwise.unaligned_load", 2.2};
inline constexpr Rate kDepthwiseUnalignedTable = {"depthwise.unaligned_table", 1.4};
inline constexpr Rate kDepthwiseRollingMultiply = {"depthwise.rolling_multiply", 0.96};
inline constexpr Rate kDepthwiseRollingResult = {"depthwise.rolling_result", 15.2};
inline constexpr Rate kDepthwiseResult = {"depthwise.result", 22.2};
inline constexpr Rate kDepthwiseLongResult = {"depthwise.long_result", 11.5};
inline constexpr Rate kDepthwiseZeroPoint = {"depthwise.zero_point", 0.6};

// hvx_dot_v2, hvx_corrected_dot and hvx_dot_sums
inline constexpr Rate kDotCall = {"dot.call", 37.7};
inline constexpr Rate kDotBlock = {"dot.block", 17.3};
inline constexpr Rate kDotGroup = {"dot.group", 4.1};
inline constexpr Rate kDotCorrectedGroup = {"dot.corrected_group", 10};
inline constexpr Rate kDotFold = {"dot.fold", 3.79};
inline constexpr Rate kDotInputVector = {"dot.input_vector", 3};
inline constexpr Rate kDotWeightVector = {"dot.weight_vector", 1.12};

// hvx_binary
inline constexpr Rate kBinaryCall = {"binary.call", 51.2};
inline constexpr Rate kBinaryLinear = {"binary.linear", 1.51};
inline constexpr Rate kBinaryDigit = {"binary.digit", 1.94};
inline constexpr Rate kBinaryException = {"binary.exception", 0.45};
inline constexpr Rate kBinaryProduct = {"binary.product", 17.5};
inline constexpr Rate kBinaryExact = {"binary.exact", 36.3};

// hvx_formula_N and hvx_table_formula_N
inline constexpr Rate kFormulaCall = {"formula.call", 49.5};
inline constexpr Rate kFormulaStep = {"formula.step", 1.34};
inline constexpr Rate kFormulaSimple = {"formula.simple", 0.08};
inline constexpr Rate kFormulaProduct = {"formula.product", 0.98};
inline constexpr Rate kFormulaRounding = {"formula.rounding", 1.47};
inline constexpr Rate kFormulaQuotient = {"formula.quotient", 200};
inline constexpr Rate kFormulaInput = {"formula.input", 0.63};
inline constexpr Rate kFormulaLookup = {"formula.lookup", 0.97};
inline constexpr Rate kFormulaTablePart = {"formula.table_part", 0.89};
inline constexpr Rate kFormulaBlock = {"formula.block", 3.31};
inline constexpr Rate kFormulaStore = {"formula.store", 11.6};
inline constexpr Rate kFormulaRow = {"formula.row", 3.05};
inline constexpr Rate kFormulaReducedRow = {"formula.reduced_row", 14.5};

// hvx_lookup
inline constexpr Rate kLookupCall = {"lookup.call", 45.6};
inline constexpr Rate kLookupVector = {"lookup.vector", 9.04};

// hvx_quantize
inline constexpr Rate kQuantizeCall = {"quantize.call", 43};
inline constexpr Rate kQuantizeVector = {"quantize.vector", 101};

// hvx_gather_v2
inline constexpr Rate kGatherCall = {"gather.call", 40.1};
inline constexpr Rate kGatherRow = {"gather.row", 4.18};
inline constexpr Rate kGatherBlock = {"gather.block", 1.35};
inline constexpr Rate kGatherTerm = {"gather.term", 2.98};

// hvx_interleave_v2
inline constexpr Rate kInterleaveCall = {"interleave.call", 47.1};
inline constexpr Rate kInterleaveBlock = {"interleave.block", 3.52};
inline constexpr Rate kInterleaveAlignedBlock = {"interleave.aligned_block", 1.92};
inline constexpr Rate kInterleaveTerm = {"interleave.term", 2.29};

// hvx_transpose
inline constexpr Rate kTransposeCall = {"transpose.call", 59.5};
inline constexpr Rate kTransposeBlock = {"transpose.block", 6};
inline constexpr Rate kTransposeTerm = {"transpose.term", 2.34};
inline constexpr Rate kTransposeDeal = {"transpose.deal", 2.48};
inline constexpr Rate kTransposeStore = {"transpose.store", 0.49};

// hvx_concat and hvx_pad
inline constexpr Rate kJoinCall = {"join.call", 43.5};
inline constexpr Rate kJoinPiece = {"join.piece", 1.05};
inline constexpr Rate kJoinVector = {"join.vector", 3.95};

// hvx_pool_v2
inline constexpr Rate kPoolCall = {"pool.call", 50.9};
inline constexpr Rate kPoolRow = {"pool.row", 0};
inline constexpr Rate kPoolLargestLoad = {"pool.largest_load", 2.13};
inline constexpr Rate kPoolMeanLoad = {"pool.mean_load", 2.36};
inline constexpr Rate kPoolAlignedLoad = {"pool.aligned_load", 0.78};
inline constexpr Rate kPoolLargest = {"pool.largest", 8.94};
inline constexpr Rate kPoolMean = {"pool.mean", 25.8};
inline constexpr Rate kPoolWideMean = {"pool.wide_mean", 14.1};
inline constexpr Rate kPoolPaddedRow = {"pool.padded_row", 2.14};
inline constexpr Rate kPoolEdgeRow = {"pool.edge_row", 0};
inline constexpr Rate kPoolMask = {"pool.mask", 0.41};
inline constexpr Rate kPoolLaneCounts = {"pool.lane_counts", 5.23};

// hvx_pool_whole
inline constexpr Rate kWholePoolCall = {"whole_pool.call", 39.4};
inline constexpr Rate kWholePoolLoad = {"whole_pool.load", 2.16};
inline constexpr Rate kWholePoolAlignedLoad = {"whole_pool.aligned_load", 1.05};
inline constexpr Rate kWholePoolLargest = {"whole_pool.largest", 8.63};
inline constexpr Rate kWholePoolLargestFold = {"whole_pool.largest_fold", 2.82};
inline constexpr Rate kWholePoolMean = {"whole_pool.mean", 26.1};
inline constexpr Rate kWholePoolMeanFold = {"whole_pool.mean_fold", 4.53};

// hvx_resize
inline constexpr Rate kResizeCall = {"resize.call", 73.3};
inline constexpr Rate kResizeCopy = {"resize.copy", 10.9};
inline constexpr Rate kResizeBlend = {"resize.blend", 41.9};

// hvx_resize_strips
inline constexpr Rate kStripsCall = {"strips.call", 88.2};
inline constexpr Rate kStripsStrip = {"strips.strip", 16.1};
inline constexpr Rate kStripsChunk = {"strips.chunk", 3.03};
inline constexpr Rate kStripsAcross = {"strips.across", 6.42};
inline constexpr Rate kStripsDown = {"strips.down", 18.9};
inline constexpr Rate kStripsCopy = {"strips.copy", 6.25};
inline constexpr Rate kStripsPartialStore = {"strips.partial_store", 4.26};

// hvx_lookup_words
inline constexpr Rate kLookupWordsCall = {"lookup_words.call", 40.9};
inline constexpr Rate kLookupWordsVector = {"lookup_words.vector", 42.4};

// hvx_softmax
inline constexpr Rate kSoftmaxCall = {"softmax.call", 39.1};
inline constexpr Rate kSoftmaxVector = {"softmax.vector", 14.4};
inline constexpr Rate kSoftmaxLoneVector = {"softmax.lone_vector", 66.2};
inline constexpr Rate kSoftmaxStep = {"softmax.step", 6.24};
inline constexpr Rate kSoftmaxTablePart = {"softmax.table_part", 1.12};
inline constexpr Rate kSoftmaxLongRow = {"softmax.long_row", 120};
inline constexpr Rate kSoftmaxLongVector = {"softmax.long_vector", 24.9};

// hvx_arg_max_rows and hvx_arg_max_columns
inline constexpr Rate kArgMaxCall = {"arg_max.call", 38.4};
inline constexpr Rate kArgMaxBatch = {"arg_max.batch", 19.6};
inline constexpr Rate kArgMaxVector = {"arg_max.vector", 3.59};
inline constexpr Rate kArgMaxLongRow = {"arg_max.long_row", 39.2};
inline constexpr Rate kArgMaxStep = {"arg_max.step", 3};
inline constexpr Rate kArgMaxColumns = {"arg_max.columns", 8.5};
inline constexpr Rate kArgMaxStore = {"arg_max.store", 2.83};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_RATES_H_
