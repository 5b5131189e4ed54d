#include "backends/hexagon/select/depthwise_layout.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/rates.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/shares.h"

namespace sluice::hexagon {
namespace {

using tensor::Depthwise;

constexpr int32_t kMaxGatheredPixels = 8;
// Past these, a block's straight-line code spills far more than it shares.
constexpr int64_t kMaxUnrolledRows = 9;
constexpr int64_t kMaxUnrolledLoads = 128;
constexpr int64_t kMaxUnrolledTapGroups = 2;
constexpr int64_t kMaxPhaseTableBytes = 65536;
// Taller tiles hardly spread the cost of starting a strip any further.
constexpr int64_t kTallRows = 16;
// Whole rows with aligned tables are the fastest where they fit, so others must save this much.
constexpr double kMargin = 1.05;
constexpr double kInterleaveCycles = 2;  // For each tap.

int64_t GatheredPixels(const DepthwiseConstants& k) {
  return k.gather == Gather::kPixel ? k.span / k.channels : 1;
}
// The bytes from the start of one tap's first load to the end of its last.
int64_t LoadReach(const DepthwiseConstants& k) {
  if (k.gather == Gather::kDealt) return 2 * kVectorBytes;
  return (GatheredPixels(k) - 1) * k.column_stride * k.channels + kVectorBytes;
}
// From a strip's first tap to the end of the vectors that its last one loads.
int64_t TapReach(const DepthwiseConstants& k) {
  return int64_t{k.filter_width - 1} * k.column_dilation * k.channels + LoadReach(k);
}

void LayOutStrips(DepthwiseConstants& k) {
  const bool dealt = k.column_stride == 2 && IsPowerOfTwo(k.channels) && k.channels < kVectorBytes;
  k.gather = k.column_stride == 1 ? Gather::kFlat : dealt ? Gather::kDealt : Gather::kPixel;
  const bool by_pixel = k.gather == Gather::kPixel;
  const int64_t row_bytes = k.output_width * k.channels;
  const int64_t pixels = std::clamp<int64_t>(kVectorBytes / k.channels, 1,
                                             std::min(k.output_width, kMaxGatheredPixels));
  k.span = by_pixel ? pixels * k.channels : row_bytes;
  k.period = by_pixel ? k.span : std::lcm(k.channels, kVectorBytes);
  k.partial_stores = k.span < kVectorBytes || k.span % 4 != 0 || row_bytes % k.span != 0;
  k.aligned_output = k.span % kVectorBytes == 0 && k.partial_stores == 0;
  k.aligned_input = k.aligned_output != 0 && k.width * k.channels % kVectorBytes == 0;
}

// Tables for each phase save the stalls of unaligned loads, if they take no more than `room`.
void LayOutTables(DepthwiseConstants& k, int64_t room) {
  k.table_period = std::lcm(k.channels, 4);
  k.table_bytes = kVectorBytes;
  k.aligned_tables = 1;
  for (int32_t phase = 0; phase < Phases(k); ++phase) {
    const int32_t first = PhaseStart(k, phase) % k.table_period;
    k.table_bytes = std::max(k.table_bytes, first + kVectorBytes);
    if (first % kVectorBytes != 0) k.aligned_tables = 0;
  }
  const int64_t tables = (FirstWeights(k) + int64_t{k.filter_height} * TapGroups(k)) * 4;
  k.lanes_offset = RoundUp(tables * k.table_bytes, kVectorBytes);
  if (k.aligned_tables != 0 || tables * kVectorBytes * Phases(k) > room) return;
  k.aligned_tables = 1;
  k.table_bytes = kVectorBytes;
  k.phase_pitch = tables * kVectorBytes;
  k.lanes_offset = Phases(k) * k.phase_pitch;
}

// The rows of a block share loads of inputs, and if it rolls, loads of constants too.
void ChooseBlock(DepthwiseConstants& k, int64_t rows) {
  k.block_rows = 1;
  if (k.row_dilation != 1) return;
  k.block_rows = rows > 1 ? 2 : 1;
  k.rolling = k.filter_height <= 3 && TapGroups(k) == 1 && BlockSpan(k) <= kMaxRollingRows;
  if (k.rolling != 0) {
    if (k.row_stride == 1 && rows % 3 == 0) k.block_rows = 3;
  } else if (k.row_stride >= k.filter_height || BlockSpan(k) > kMaxUnrolledRows ||
             TapGroups(k) > kMaxUnrolledTapGroups ||
             GatheredPixels(k) * BlockSpan(k) * k.filter_width > kMaxUnrolledLoads) {
    k.block_rows = 1;
  }
}

// All but the layout of strips and tables.
DepthwiseConstants GeometryOf(const Depthwise& depthwise) {
  DepthwiseConstants k{};
  k.width = depthwise.input.shape[2];
  k.channels = depthwise.input.shape[3];
  k.output_width = depthwise.output.shape[2];
  k.filter_height = depthwise.weights.shape[1];
  k.filter_width = depthwise.weights.shape[2];
  k.row_stride = depthwise.rows.stride;
  k.column_stride = depthwise.columns.stride;
  k.row_dilation = depthwise.rows.dilation;
  k.column_dilation = depthwise.columns.dilation;
  k.pad_top = depthwise.rows.pad_before;
  k.pad_left = depthwise.columns.pad_before;
  k.pad_value = depthwise.input_zero_point;
  k.requantisation = RequantisationOf(depthwise.scales, depthwise.finish);
  k.weight_zero_point = depthwise.weight_zero_point;
  return k;
}

// Of one row of output.
int64_t Strips(const DepthwiseConstants& k) {
  return DivideUp(k.output_width * k.channels, k.span) * DivideUp(k.span, kVectorBytes);
}

Estimate LoadCycles(const DepthwiseConstants& k) {
  return k.aligned_input != 0 ? kDepthwiseLoad : kDepthwiseUnalignedLoad;
}

// Of one strip in one row.
Estimate VectorCycles(const DepthwiseConstants& k) {
  const int64_t input_rows =
      k.rolling != 0 ? std::min<int64_t>(k.block_rows * k.row_stride, BlockSpan(k)) : BlockSpan(k);
  const int64_t loads = input_rows * k.filter_width * GatheredPixels(k) / k.block_rows;
  const int64_t multiplies = 4 * k.filter_height * TapGroups(k);
  const Estimate arithmetic = k.rolling != 0
                                  ? multiplies * kDepthwiseRollingMultiply + kDepthwiseRollingResult
                                  : multiplies * kDepthwiseMultiply + kDepthwiseResult;
  const double tables = k.aligned_tables != 0 ? 0 : 4.0 * FirstWeights(k) + multiplies;
  return arithmetic + loads * LoadCycles(k) + tables / k.block_rows * kDepthwiseUnalignedTable +
         (k.wide == WideScaling::kLong ? 1 : 0) * kDepthwiseLongResult +
         (k.weight_zero_point != 0 ? multiplies : 0) * kDepthwiseZeroPoint;
}

DepthwiseLayout LayOutRows(const Depthwise& depthwise, DepthwiseConstants k, int64_t table_room) {
  LayOutTables(k, table_room);
  ChooseBlock(k, depthwise.output.shape[1]);
  const int64_t unit = k.aligned_input != 0 ? kVectorBytes : 1;
  const int64_t rows = depthwise.output.shape[0] * depthwise.output.shape[1];
  return {
      .constants = k,
      .tile_rows = k.block_rows,
      .table_bytes = k.lanes_offset + RoundUp(TapReach(k) + 2 * kVectorBytes, kVectorBytes),
      .underread =
          RoundUp(k.pad_left * k.channels + (GatheredPixels(k) > 1 ? kVectorBytes : 0), unit),
      .overread = RoundUp(depthwise.columns.pad_after * k.channels + LoadReach(k), unit),
      .cost = {kDepthwiseCall + Strips(k) * kDepthwiseStrip, rows * Strips(k) * VectorCycles(k)}};
}

// A piece is one period of strips. Nothing if a row is only one, or if one would read only padding.
std::optional<DepthwiseLayout> LayOutColumns(const Depthwise& depthwise, DepthwiseConstants k,
                                             int64_t table_room) {
  const int64_t row_bytes = k.output_width * k.channels;
  const int64_t span = depthwise.columns.Span(k.filter_width);
  if (k.period >= row_bytes || k.pad_left >= span || depthwise.columns.pad_after >= span) {
    return std::nullopt;
  }
  // A strip that overlaps the one before it must not reach into another piece.
  if (k.gather != Gather::kPixel && Overlaps(k) && row_bytes % k.period < kVectorBytes) {
    k.partial_stores = 1;
  }
  DepthwiseLayout layout = LayOutRows(depthwise, k, table_room);
  const int64_t pixels = (k.period / k.channels - 1) * k.column_stride + span - k.pad_left;
  layout.cut = DepthwiseCut::kColumns;
  layout.pieces = DivideUp(row_bytes, k.period);
  layout.input_window = {
      .dimension = 2,
      .axis = 2,
      .step = int64_t{k.period} * k.column_stride,
      .span = LeftHalo(k) + RoundUp(pixels * k.channels, k.aligned_input != 0 ? kVectorBytes : 1),
      .pad = LeftHalo(k)};
  return layout;
}

// A piece is one vector of channels. Nothing if there is only one.
std::optional<DepthwiseLayout> LayOutChannels(const Depthwise& depthwise, DepthwiseConstants k) {
  const int64_t channels = k.channels;
  if (channels <= kVectorBytes) return std::nullopt;
  k.gather = Gather::kPixel;
  k.channels = k.span = k.period = kVectorBytes;
  k.partial_stores = channels % kVectorBytes != 0;
  k.aligned_input = k.aligned_output = k.partial_stores == 0;
  DepthwiseLayout layout = LayOutRows(depthwise, k, 0);
  layout.cut = DepthwiseCut::kChannels;
  layout.pieces = DivideUp(channels, kVectorBytes);
  layout.input_window = {.dimension = 2, .axis = 2, .step = kVectorBytes, .span = kVectorBytes};
  layout.table_bytes = ChunkBytes(layout.constants);
  layout.underread = k.pad_left * channels;
  layout.overread = depthwise.columns.pad_after * channels + kVectorBytes;
  layout.cost.work *= layout.pieces;
  return layout;
}

// Of one row of output, across all its pieces.
int64_t RowStrips(const DepthwiseLayout& layout) {
  return Strips(layout.constants) * (layout.cut == DepthwiseCut::kChannels ? layout.pieces : 1);
}

// A rolling strip starts by loading the rows that its first block shares with the one above.
double StripStartCycles(const Depthwise& depthwise, const DepthwiseConstants& k) {
  const int64_t span = depthwise.rows.Span(k.filter_height);
  const int64_t shared_rows = k.rolling != 0 ? std::max<int64_t>(span - k.row_stride, 0) : 0;
  return kDepthwiseStrip.cycles +
         shared_rows * k.filter_width * (kInterleaveCycles + LoadCycles(k).Cycles());
}

// Estimates a layout as the tiler will run it, with tiles copied through the fast pool.
class TilingEstimator {
 public:
  TilingEstimator(const Depthwise& depthwise, const DepthwiseLayout& layout, const Memory& memory)
      : depthwise_(depthwise),
        layout_(layout),
        k_(layout.constants),
        memory_(memory),
        engine_(*memory.engine),
        room_(memory.room - RoundUp(layout.underread, kVectorBytes) -
              RoundUp(layout.overread, kVectorBytes)) {}

  struct Tiling {
    double cycles = std::numeric_limits<double>::infinity();
    int64_t rows = 0;
    int64_t strips = 0;  // Of a tile.
  };

  Tiling Best() const {
    Tiling best = InPlace();
    if (memory_.caches_tensors) return best;
    const int64_t height = RoundUp(depthwise_.output.shape[1], k_.block_rows);
    const int64_t tallest =
        layout_.cut == DepthwiseCut::kRows ? height : std::min(height, kTallRows);
    for (int64_t rows = k_.block_rows; rows <= tallest; rows += k_.block_rows) {
      for (int64_t pieces = 1; pieces <= layout_.pieces; pieces += 1 + pieces / 4) {
        const Tiling tiling = Evaluate(rows, pieces);
        if (tiling.cycles < best.cycles) best = tiling;
      }
    }
    return best;
  }

 private:
  // With only the tables copied, if they fit.
  Tiling InPlace() const {
    const int64_t sets = layout_.cut == DepthwiseCut::kChannels ? layout_.pieces : 1;
    const int64_t versions = std::max<int64_t>(room_, 0) / layout_.table_bytes;
    const double tables = versions == 0  ? layout_.table_bytes * memory_.miss_cycles
                          : versions < 3 ? engine_.Cycles(1, layout_.table_bytes)
                                         : 0;
    const double calls = versions > 0 ? DivideUp(sets, versions) : 1;
    const int64_t tensor_bytes =
        memory_.caches_tensors ? 0 : depthwise_.input.Bytes() + depthwise_.output.Bytes();
    return {layout_.cost.work.Cycles() + sets * tables + tensor_bytes * memory_.miss_cycles +
                calls * (kDepthwiseCall.cycles + engine_.issue_cycles),
            k_.block_rows, Strips(k_)};
  }

  // Its cycles are infinite if the tile does not fit.
  Tiling Evaluate(int64_t tile_rows, int64_t pieces) const {
    const tensor::Shape& shape = depthwise_.output.shape;
    const int64_t rows = std::min(tile_rows, shape[1]);
    const int64_t span = depthwise_.rows.Span(k_.filter_height);
    const int64_t input_rows =
        std::min((rows - 1) * k_.row_stride + span, depthwise_.input.shape[1]);
    const bool by_chunk = layout_.cut == DepthwiseCut::kChannels;
    const bool whole = layout_.cut == DepthwiseCut::kRows;
    // A line is what one row of a descriptor copies.
    const int64_t input_lines = input_rows * (by_chunk ? k_.width : 1);
    const int64_t output_lines = rows * (by_chunk ? k_.output_width : 1);
    const Window& window = layout_.input_window;
    const int64_t input_bytes =
        input_lines * (whole ? k_.width * k_.channels : (pieces - 1) * window.step + window.span);
    const int64_t output_bytes =
        output_lines * (whole ? k_.output_width * k_.channels : pieces * k_.period);
    const int64_t chunk_tables = by_chunk ? pieces * layout_.table_bytes : 0;
    const int64_t versions = (room_ - 2 * kVectorBytes - (by_chunk ? 0 : layout_.table_bytes)) /
                             (input_bytes + output_bytes + chunk_tables) / memory_.threads;
    if (versions < 1) return {};

    const int64_t row_strips = RowStrips(layout_);
    const double bands = shape[0] * DivideUp(shape[1], rows);
    const double tiles = bands * DivideUp(layout_.pieces, pieces);
    const double start = StripStartCycles(depthwise_, k_);
    const double core = layout_.cost.work.Cycles() + bands * row_strips * start +
                        tiles * (kDepthwiseCall.cycles + 2 * engine_.issue_cycles);
    const double copies = engine_.Cycles(whole ? 1 : input_lines, input_bytes) +
                          engine_.Cycles(whole ? 1 : output_lines, output_bytes);
    return {versions > 1 ? std::max(core, tiles * copies) + copies : core + tiles * copies,
            tile_rows, DivideUp(row_strips * pieces, layout_.pieces)};
  }

  const Depthwise& depthwise_;
  const DepthwiseLayout& layout_;
  const DepthwiseConstants& k_;
  const Memory& memory_;
  const DmaEngine& engine_;
  const int64_t room_;
};

// A layer can run in a group only in whole rows. It keeps them if its smallest tile leaves room for
// the layers on either side.
constexpr int64_t kGroupShares = 3;

int64_t SmallestTileBytes(const Depthwise& depthwise, const DepthwiseLayout& rows) {
  const DepthwiseConstants& k = rows.constants;
  const int64_t input_rows =
      (rows.tile_rows - 1) * k.row_stride + depthwise.rows.Span(k.filter_height);
  return (input_rows * k.width + rows.tile_rows * k.output_width) * k.channels + rows.table_bytes;
}

// Whole rows may not divide evenly among threads, and each task must start all their strips.
DepthwiseLayout BestForThreads(const Depthwise& depthwise, const DepthwiseConstants& k,
                               const DepthwiseLayout& rows, const Memory& memory) {
  const tensor::Shape& shape = depthwise.output.shape;
  const bool stays_resident =
      kGroupShares * (depthwise.input.Bytes() + depthwise.output.Bytes()) <= memory.room;
  DepthwiseLayout best = rows;
  double least = rows.cost.Cycles();
  for (const std::optional<DepthwiseLayout>& layout :
       {std::optional(rows),
        LayOutColumns(depthwise, k, rows.constants.phase_pitch != 0 ? kMaxPhaseTableBytes : 0),
        stays_resident ? LayOutChannels(depthwise, k) : std::nullopt}) {
    if (!layout) continue;
    for (const Share& share :
         SharesOf(std::array{shape[0], shape[1], layout->pieces},
                  std::array<int64_t, 3>{1, layout->tile_rows, 1}, memory.threads)) {
      const int64_t strips = DivideUp(RowStrips(*layout) * share.points[2], layout->pieces);
      const double cycles = layout->cost.work.Cycles() * share.fraction + memory.fork_cycles +
                            strips * StripStartCycles(depthwise, layout->constants);
      if (cycles * (layout->cut == DepthwiseCut::kRows ? 1 : kMargin) >= least) continue;
      least = cycles;
      best = *layout;
      best.cost.per_call = kDepthwiseCall + strips * kDepthwiseStrip;
    }
  }
  return best;
}

}  // namespace

std::optional<DepthwiseLayout> ChooseDepthwiseLayout(const Depthwise& depthwise, WideScaling wide,
                                                     const PassContext& context,
                                                     const Memory& memory) {
  DepthwiseConstants k = GeometryOf(depthwise);
  k.wide = wide;
  LayOutStrips(k);
  if (LoadReach(k) > kMaxAlign / 2) return std::nullopt;
  if (context.goals.optimize_memory) return LayOutRows(depthwise, k, 0);
  DepthwiseLayout best = LayOutRows(depthwise, k, kMaxPhaseTableBytes);
  if (memory.engine == nullptr) return best;

  double least = TilingEstimator(depthwise, best, memory).Best().cycles / kMargin;
  const bool keeps_rows = kGroupShares * SmallestTileBytes(depthwise, best) <= memory.room;
  for (const std::optional<DepthwiseLayout>& layout :
       {std::optional(LayOutRows(depthwise, k, 0)),
        LayOutColumns(depthwise, k, kMaxPhaseTableBytes), LayOutColumns(depthwise, k, 0),
        LayOutChannels(depthwise, k)}) {
    if (!layout || (keeps_rows && layout->cut != DepthwiseCut::kRows)) continue;
    const TilingEstimator::Tiling tiling = TilingEstimator(depthwise, *layout, memory).Best();
    if (tiling.cycles >= least) continue;
    least = tiling.cycles;
    best = *layout;
    if (best.cut == DepthwiseCut::kRows) continue;
    // The tiler's price of a call does not depend on the tile's shape, so it is given the height.
    best.tile_rows = tiling.rows;
    best.cost.per_call = kDepthwiseCall + tiling.strips * kDepthwiseStrip;
  }
  return best.cut == DepthwiseCut::kRows ? BestForThreads(depthwise, k, best, memory) : best;
}

}  // namespace sluice::hexagon
