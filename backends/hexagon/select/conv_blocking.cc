#include "backends/hexagon/select/conv_blocking.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/rates.h"
#include "backends/hexagon/select/wide.h"
#include "core/ir/integers.h"

namespace sluice::hexagon {
namespace {

// Patches are about this large. One that is prefetched whole must stay in its thread's share of
// L1.
constexpr int64_t kPatchBytes = 16384;
constexpr int64_t kWholePatchBytes = 8192;
constexpr int64_t kSmallPatchBytes = 4096;  // To save memory.
// Multiplies in straight-line code: enough to hide the ends of a loop's body, yet small.
constexpr int64_t kUnrolledMultiplies = 192;
constexpr int64_t kMaxVectors = 8;
constexpr int64_t kVectorRegisters = 32;
// Each part is a call, with loops and copies of its own in the code.
constexpr int64_t kMaxParts = 8;
constexpr double kPartCycles = 300;  // To start one, and to fill and drain its pipeline.

bool IsLong(const ConvConstants& k) {
  return k.wide == WideScaling::kLong || k.wide == WideScaling::kProduct;
}

class BlockingChooser {
 public:
  // With more than one of `parts`, `conv` has the input channels of one.
  BlockingChooser(const tensor::Conv& conv, int64_t parts, const PassContext& context,
                  const Memory& memory)
      : conv_(conv),
        outputs_(conv.output.shape[3]),
        parts_(parts),
        context_(context),
        memory_(memory),
        flat_(IsFlat(conv)),
        along_(flat_ ? conv.rows : conv.columns),
        taps_(conv.weights.shape[flat_ ? 1 : 2]) {
    ConvConstants& k = base_;
    static_cast<PatchConstants&>(k) = GeometryOf(conv, flat_);
    k.pointwise = IsPointwise(conv);
    k.filter_rows = flat_ ? 1 : conv.weights.shape[1];
    k.weight_offset = conv.weight_zero_point + 128;
    k.wide = ScalingOf(conv);
    k.requantisation = k.wide == WideScaling::kProduct
                           ? ProductRequantisation(conv.scales[0], conv.finish)
                           : RequantisationOf(conv.scales, conv.finish);
  }

  ConvBlocking Run() {
    const int64_t most_pixels = parts_ > 1 || !conv_.weights.IsConstant() ? 1 : kWordLanes;
    const int64_t most_vectors = kMaxVectors / WeightPlanes(base_);
    for (const int64_t pixel_pitch : {int64_t{base_.channels}, RoundUp(base_.channels, 4)}) {
      for (int64_t pixels = 1; pixels <= most_pixels; pixels *= 2) {
        if (flat_ && pixels * along_.stride * pixel_pitch % 4 != 0) continue;
        const int64_t vectors = DivideUp(pixels * outputs_, kWordLanes);
        if (vectors <= most_vectors) TryGroups(pixel_pitch, pixels, pixels * outputs_);
        for (int64_t v = 1; pixels == 1 && v < vectors && v <= most_vectors; ++v) {
          TryGroups(pixel_pitch, 1, v * kWordLanes);
        }
      }
    }
    return best_;
  }

 private:
  // The pixels along which blocks run.
  int64_t LinePixels() const { return conv_.output.shape[flat_ ? 1 : 2]; }

  void TryGroups(int64_t pixel_pitch, int64_t group_pixels, int64_t group_outputs) {
    ConvConstants k = base_;
    k.pixel_pitch = pixel_pitch;
    k.group_pixels = group_pixels;
    k.group_pitch = group_pixels * along_.stride * pixel_pitch;
    k.shift = std::gcd(k.group_pitch, 4);
    k.group_bytes = group_outputs * ActivationBytes(k.wide);
    k.vectors = DivideUp(group_outputs, kWordLanes) * WeightPlanes(k);
    k.one_chunk = group_outputs >= outputs_;
    k.spare_lane =
        k.one_chunk != 0 && group_outputs % kWordLanes != 0 && conv_.weights.IsConstant();
    LayOutWindow(k);
    k.overlap = 1;
    TryBlocks(k);
    if (k.shift != 4 || k.row_runs > 1 || k.run_words * 4 <= k.group_pitch) return;
    k.overlap = DivideUp(k.run_words * 4, k.group_pitch);
    k.run_words = k.group_pitch / 4;
    TryBlocks(k);
  }

  void TryBlocks(ConvConstants k) {
    for (k.groups = 1; k.groups <= kMaxConvGroups && Columns(k) <= kMaxConvColumns; ++k.groups) {
      const int64_t sums = k.groups * k.vectors;
      // Two words of weights are live beside the sums.
      if (sums > kMaxConvSums || sums + 2 * k.vectors >= kVectorRegisters) break;
      // So are the high bytes' sums, if the scaling needs them.
      if (IsLong(k) && 2 * sums > kMaxConvSums) break;
      // Blocks start on words.
      if (k.groups * k.group_pitch % 4 == 0 || k.groups * k.group_pixels >= LinePixels()) Try(k);
    }
  }

  void LayOutWindow(ConvConstants& k) const {
    k.run_pitch = along_.dilation * k.pixel_pitch;
    const bool apart = along_.dilation > 1 && k.group_pixels == 1 && k.run_pitch % 4 == 0;
    const int64_t run_pixels =
        apart ? 1 : (k.group_pixels - 1) * along_.stride + along_.Span(taps_);
    k.row_runs = apart ? taps_ : 1;
    k.run_words = DivideUp((run_pixels - 1) * k.pixel_pitch + k.channels, 4);
  }

  static void Unroll(ConvConstants& k) {
    const int64_t most =
        std::max<int64_t>(kUnrolledMultiplies / (k.groups * k.overlap * k.vectors) / 2 * 2, 2);
    const int64_t trips = DivideUp(k.run_words, most);
    k.loop_words = trips == 1 ? k.run_words : most;
    // A length that divides the run leaves no tail to compile.
    for (int64_t words = most; trips > 1 && words * 2 >= most && words > 0; words -= 2) {
      if (k.run_words % words < k.run_words % k.loop_words) k.loop_words = words;
    }
    k.unroll_rows = k.row_runs == 1 && int64_t{k.filter_rows} * k.run_words <= most;
  }

  // Aligned accesses stage a patch three times as fast.
  void LayOutRows(ConvConstants& k) const {
    const int64_t run_bytes = (k.pointwise != 0 ? k.groups * k.group_pixels : k.width) * k.channels;
    const int64_t left = k.pad_left * k.pixel_pitch;
    const bool dense = k.pixel_pitch == k.channels;
    const bool images_align =
        conv_.input.shape[0] == 1 || conv_.input.Bytes() / conv_.input.shape[0] % kVectorBytes == 0;
    k.aligned_input = parts_ == 1 && dense && run_bytes % kVectorBytes == 0 && images_align;
    k.aligned_patch = k.pointwise != 0 ? dense
                                       : k.aligned_input != 0 && k.shift == 4 && left % 4 == 0 &&
                                             (flat_ || run_bytes >= 2 * kVectorBytes);
    const int64_t row_bytes = (k.pad_left + k.width + conv_.columns.pad_after) * k.pixel_pitch;
    k.row_pitch =
        flat_ ? k.pixel_pitch : RoundUp(row_bytes, k.aligned_patch != 0 ? kVectorBytes : 4);
    k.filter_row_pitch = flat_ ? 0 : conv_.rows.dilation * k.row_pitch;
    k.patch_offset = RoundUp(k.groups * k.vectors * ResultBytes(k) + kVectorBytes, kVectorBytes) +
                     (k.aligned_patch != 0 ? RoundUp(left, kVectorBytes) - left : 0);
  }

  static void PrefetchAhead(ConvConstants& k) {
    const int64_t column_bytes = k.loop_words * 4;
    k.prefetch_columns = k.group_pitch >= column_bytes + kL1LineBytes;
    k.prefetch_ranges = k.prefetch_columns != 0 ? Columns(k) : Copies(k);
    const int64_t bytes =
        column_bytes + (k.prefetch_columns != 0 ? 0 : (Columns(k) - 1) * k.group_pitch);
    // What a range's start is a multiple of, in a line.
    int64_t alignment = kL1LineBytes;
    for (const int32_t step :
         {k.patch_offset, k.flat != 0 ? 0 : k.row_pitch,
          k.group_pitch * (k.prefetch_columns != 0 ? 1 : k.groups),
          k.row_runs > 1 ? k.run_pitch : 0, k.loop_words < k.run_words ? k.loop_words * 4 : 0}) {
      alignment = std::gcd(alignment, step);
    }
    k.prefetch_lines = DivideUp(bytes + kL1LineBytes - alignment, kL1LineBytes);
  }

  void LayOutPatch(ConvBlocking& blocking) const {
    ConvConstants& k = blocking.constants;
    const bool saves_memory = context_.goals.optimize_memory;
    const int64_t room = saves_memory            ? kSmallPatchBytes
                         : k.prefetch_lines == 0 ? kWholePatchBytes / memory_.threads
                                                 : kPatchBytes;
    const int64_t rows = conv_.output.shape[1];
    const int64_t granule = flat_ ? k.groups * k.group_pixels : 1;
    int64_t fitting = (room / AllCopies(k) / k.row_pitch - k.row_span) / k.row_stride + 1;
    // Each patch stages its first window anew, which along a signal can be very long.
    if (flat_ && k.prefetch_lines != 0 && !saves_memory) {
      fitting = std::max<int64_t>(fitting, 2 * int64_t{k.row_span} / k.row_stride);
    }
    const bool skips_rows = !flat_ && k.row_stride > k.row_span;
    const int64_t most = skips_rows ? 1 : std::max<int64_t>(fitting / granule, 1);
    const int64_t units = DivideUp(rows, granule);
    k.patch_rows = DivideUp(units, DivideUp(units, most)) * granule;
    // The last block of a row may reach a block past it, and staging overruns by a vector.
    const int64_t patch_bytes = PatchBytes(k);
    k.copy_pitch = k.shift == 4 ? 0 : RoundUp(patch_bytes, kVectorBytes);
    blocking.scratch_bytes = k.patch_offset + (Copies(k) - 1) * int64_t{k.copy_pitch} +
                             patch_bytes + k.row_pitch + Columns(k) * int64_t{k.group_pitch} +
                             2 * kVectorBytes;
    if (k.wide == WideScaling::kNone) return;
    const int64_t plane_pitch = RoundUp(blocking.scratch_bytes - k.patch_offset, kVectorBytes);
    k.plane_pitch = plane_pitch;
    blocking.scratch_bytes += plane_pitch;
  }

  // Of the patch, in all its planes.
  static int64_t AllCopies(const ConvConstants& k) { return Copies(k) * ActivationBytes(k.wide); }

  static int64_t PatchBytes(const ConvConstants& k) {
    return ((k.patch_rows - int64_t{1}) * k.row_stride + k.row_span) * k.row_pitch;
  }

  static Estimate BlockCycles(const ConvConstants& k) {
    const double weights = k.overlap * k.vectors;
    const double column_sums = k.spare_lane != 0 ? 0 : DivideUp(Columns(k), 2) / 4.0;
    // Two slots multiply and two load, but only one of them a vector.
    const double packets =
        std::max({k.groups * weights / 2 + column_sums, (Columns(k) + weights) / 1.7, weights});
    // Few groups leave no time to load weights ahead of their use.
    const Estimate word =
        packets * kConvWordPacket + (k.groups <= 2 ? weights : 0) * kConvLateWeights;
    const int64_t trips = k.run_words / k.loop_words;
    const Estimate run =
        k.run_words * word + (trips > 1 ? 1 : 0) * kConvLoop +
        (k.unroll_rows != 0 ? 0 : trips) * kConvTrip +
        DivideUp(k.run_words, k.loop_words) * k.prefetch_lines * k.prefetch_ranges * kConvPrefetch;
    const bool copied = k.one_chunk == 0 && k.group_bytes < kVectorBytes;
    const Rate& sum = k.wide == WideScaling::kNone ? kConvSum
                      : IsLong(k)                  ? kConvLongSum
                                                   : kConvWideSum;
    return ActivationBytes(k.wide) * k.filter_rows * k.row_runs * run +
           RoundUp(k.groups * k.vectors, 2) * sum + k.groups * kConvGroup + kConvBlock +
           (copied ? k.groups + 1 : 0) * kConvCopiedRow;
  }

  static Estimate StagingCycles(const ConvConstants& k) {
    const int64_t rows = PatchBytes(k) / k.row_pitch;
    const Estimate data = k.pixel_pitch != k.channels
                              ? rows * k.width * (StagingOf(k, k.channels) + kConvStagedPixel)
                          : k.flat != 0 ? StagingOf(k, rows * k.channels)
                                        : rows * StagingOf(k, k.width * k.channels);
    const Estimate copying = (Copies(k) - 1.0) * k.copy_pitch / kVectorBytes * kConvCopiedVector;
    const double lines = k.prefetch_lines == 0 ? Copies(k) * PatchBytes(k) / kL1LineBytes
                                               : (k.unroll_rows != 0 ? k.filter_rows : 1) *
                                                     k.prefetch_lines * k.prefetch_ranges;
    return ActivationBytes(k.wide) * (data + copying + lines * kConvPrefetchedLine) + kConvBand +
           (k.flat != 0 ? 0 : rows) * kStagedRow;
  }

  void Try(ConvConstants k) {
    Unroll(k);
    LayOutRows(k);
    k.double_loads = k.spare_lane != 0 && k.run_words % 2 == 0 &&
                     (k.group_pitch | k.row_pitch | k.run_pitch | k.patch_offset) % 8 == 0;
    Weigh(k);
    PrefetchAhead(k);
    Weigh(k);
  }

  void Weigh(const ConvConstants& constants) {
    ConvBlocking blocking{
        constants, DivideUp(outputs_ * ActivationBytes(constants.wide), constants.group_bytes)};
    ConvConstants& k = blocking.constants;
    const int64_t words = int64_t{k.filter_rows} * k.row_runs * k.run_words * k.overlap;
    const int64_t chunk_bytes = (words * k.vectors + HeadVectors(k)) * kVectorBytes;
    LayOutPatch(blocking);
    if (k.prefetch_lines == 0 && AllCopies(k) * PatchBytes(k) > memory_.L1Room()) return;
    const int64_t images = conv_.output.shape[0];
    const int64_t lines = images * (k.flat != 0 ? 1 : conv_.output.shape[1]);
    const double blocks =
        lines * DivideUp(LinePixels(), k.groups * k.group_pixels) * blocking.chunks;
    const Estimate staging =
        images * DivideUp(conv_.output.shape[1], k.patch_rows) * StagingCycles(k);
    blocking.work = blocks * BlockCycles(k) + staging;
    if (parts_ * blocking.work.Cycles() >= best_.cost * memory_.threads ||
        chunk_bytes > std::numeric_limits<int32_t>::max()) {
      return;
    }
    k.chunk_bytes = chunk_bytes;
    const Traffic traffic = TrafficOf(blocking, staging);
    blocking.cost = parts_ * LayerCost(traffic, memory_) + (parts_ - 1) * kPartCycles;
    if (blocking.cost >= best_.cost) return;
    blocking.cycles = SharedCycles(traffic, memory_) + CapacityPenalty(traffic, memory_);
    best_ = blocking;
  }

  Traffic TrafficOf(const ConvBlocking& blocking, const Estimate& staging) const {
    const ConvConstants& k = blocking.constants;
    const tensor::Shape& shape = conv_.output.shape;
    // Most parts both load and store their sums.
    const int64_t sum_bytes = 2 * shape[1] * blocking.chunks * k.vectors * kVectorBytes;
    return {.compute = blocking.work.Cycles(),
            .call = kConvCall.cycles,
            .staging = staging.Cycles(),
            .chunks = blocking.chunks,
            .chunk_bytes = k.chunk_bytes,
            .bands = shape[0] * DivideUp(shape[1], flat_ ? k.groups * k.group_pixels : 1),
            .input_bytes = conv_.input.Bytes(),
            .halo_bytes = std::max<int64_t>(k.row_span - k.row_stride, 0) * k.width * k.channels *
                          ActivationBytes(k.wide),
            .output_bytes = parts_ > 1 ? sum_bytes : conv_.output.Bytes()};
  }

  const tensor::Conv& conv_;
  const int64_t outputs_;
  const int64_t parts_;
  const PassContext& context_;
  const Memory& memory_;
  const bool flat_;
  // The window's slide and taps in the direction in which blocks run.
  const tensor::Slide along_;
  const int64_t taps_;
  ConvConstants base_{};
  ConvBlocking best_;
};

}  // namespace

ConvBlocking ChooseBlocking(const tensor::Conv& conv, const PassContext& context,
                            const Memory& memory) {
  return BlockingChooser(conv, 1, context, memory).Run();
}

ConvParts ChooseParts(const tensor::Conv& conv, const PassContext& context, const Memory& memory) {
  const int64_t channels = conv.input.shape[3];
  ConvParts best;
  for (int64_t count = 2; count <= kMaxParts; ++count) {
    const int64_t each = RoundUp(DivideUp(channels, count), kWordLanes);
    if (DivideUp(channels, each) != count) continue;
    tensor::Conv part = conv;
    part.input.shape[3] = part.weights.shape[3] = each;
    const ConvBlocking blocking = BlockingChooser(part, count, context, memory).Run();
    if (blocking.cost < best.blocking.cost) best = {count, blocking};
  }
  return best;
}

}  // namespace sluice::hexagon
