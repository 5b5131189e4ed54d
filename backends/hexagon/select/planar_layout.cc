#include "backends/hexagon/select/planar_layout.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/rates.h"
#include "backends/hexagon/select/routing.h"
#include "core/ir/integers.h"

namespace sluice::hexagon {
namespace {

// Multiplies in a block, which is straight-line code.
constexpr int64_t kMaxMultiplies = 640;
constexpr int64_t kMinVectors = 2;
constexpr int64_t kMaxWindowBytes = kMaxMultiplies / kMinVectors / kPlaneChannels * 4;
constexpr int64_t kMaxScratchBytes = 32768;
constexpr int64_t kFastPoolShare = 3;
// The planes take room from tensors and tiles. If they take a fraction f of the fast pool, the
// cycles are multiplied by 1 + this * f^2.
constexpr double kPlanesPenalty = 3;
constexpr int64_t kMaxRowPhases = 4;

// Covers the bytes that a row of the window needs with words that the planes hold.
std::vector<int64_t> RowWords(const tensor::Conv& conv, int64_t pixel_bytes) {
  const int64_t channels = conv.input.shape[3];
  std::vector<int64_t> words;
  int64_t covered = 0;
  for (int64_t x = 0; x < conv.weights.shape[2]; ++x) {
    const int64_t first = x * conv.columns.dilation * channels;
    for (covered = std::max(covered, first); covered < first + channels;) {
      words.push_back(covered - covered % pixel_bytes % 4);
      covered = words.back() + 4;
    }
  }
  return words;
}

// Sets the network that moves pixels of `from` bytes to places of `to`, and appends its controls.
// One always does: an aligned run of lanes on the wider side has a run no longer on the other.
void Route(int64_t from, int64_t to, Transposition& transposition, std::string& controls) {
  std::vector<Displacement> sources;
  for (int64_t lane = 0; lane < kWordLanes / transposition.words * to; ++lane) {
    sources.push_back({0, static_cast<int32_t>(lane / to * from + lane % to)});
  }
  const Routing routing = RouteLanes(sources, 1).value();
  transposition.network = routing.terms[0].network;
  controls += routing.controls;
}

Transposition TranspositionOf(int64_t pixel_bytes, int64_t planes) {
  const auto words = std::bit_ceil<uint64_t>(DivideUp(pixel_bytes, 4));
  return {.pixel_bytes = static_cast<int32_t>(pixel_bytes),
          .planes = static_cast<int32_t>(planes),
          .words = static_cast<int32_t>(words)};
}

// For 32 pixels.
Estimate TranspositionCycles(const Transposition& t) {
  const double stages = std::countr_zero(static_cast<uint32_t>(t.words));
  const double spills = t.words == kWordLanes ? 0.75 : 0;
  return kPlanarTransposition + t.words *
                                    (stages / 2 + (t.network != Network::kNone ? 1 : 0) +
                                     (t.aligned != 0 ? 0.75 : 1.25) + spills) *
                                    kPlanarTransposedPacket;
}

class LayoutChooser {
 public:
  LayoutChooser(const tensor::Conv& conv, bool flat, const Memory& memory, double rival_cycles)
      : conv_(conv),
        memory_(memory),
        fast_pool_bytes_(memory.room / memory.threads),
        best_score_(rival_cycles) {
    PlanarConstants& k = base_.constants;
    static_cast<PatchConstants&>(k) = GeometryOf(conv, flat);
    const int64_t pixel_bytes = conv.columns.stride * k.channels;
    base_.row_words = RowWords(conv, pixel_bytes);
    int64_t planes = 0;
    for (const int64_t word : base_.row_words)
      planes = std::max(planes, word % pixel_bytes / 4 + 1);
    const int64_t outputs = conv.output.shape[3];
    k.split = TranspositionOf(pixel_bytes, planes);
    k.merge = TranspositionOf(outputs, DivideUp(outputs, kPlaneChannels));
    Route(pixel_bytes, k.split.words * 4, k.split, base_.controls);
    Route(k.merge.words * 4, outputs, k.merge, base_.controls);
    k.split.aligned = kWordLanes / k.split.words * pixel_bytes % kVectorBytes == 0;
    k.merge.aligned =
        k.merge.words * 4 == outputs && (flat || k.output_width * outputs % kVectorBytes == 0);

    // A row's padding on the right is also the next one's on the left.
    const int64_t padded = k.width + std::max(conv.columns.pad_before, conv.columns.pad_after);
    k.row_lanes = std::max<int64_t>(k.output_width, DivideUp(padded, conv.columns.stride));
    k.pixel_pitch = k.channels;
    k.row_pitch = k.row_lanes * pixel_bytes;
    k.aligned_input = flat ? k.split.aligned : k.width * k.channels % kVectorBytes == 0;
    k.phases = std::min(k.row_stride, k.row_span);
    k.reach = base_.row_words.back() / pixel_bytes;
    k.words = conv.weights.shape[1] * std::ssize(base_.row_words);
    k.weights_stay = k.merge.planes * PlaneWords(k) * 4 <= memory.L1Room();
    k.requantisation = RequantisationOf(conv.scales, conv.finish);
  }

  std::optional<PlanarLayout> Run() {
    PlanarConstants k = base_.constants;
    for (k.vectors = kMinVectors; k.vectors <= kMaxPlanarVectors; ++k.vectors) {
      if (k.vectors * k.words * kPlaneChannels > kMaxMultiplies) break;
      TryPatches(k);
    }
    return best_;
  }

 private:
  void TryPatches(PlanarConstants k) {
    const int64_t step = k.flat != 0 ? k.vectors * kWordLanes : 1;
    const int64_t most = std::min(fast_pool_bytes_ / kFastPoolShare, kMaxScratchBytes);
    for (k.patch_rows = step; k.patch_rows < conv_.output.shape[1] + step; k.patch_rows += step) {
      const int64_t scratch_bytes = LayOutScratch(k);
      if (scratch_bytes > most) return;
      const Estimate work = Cycles(k);
      const double share = static_cast<double>(scratch_bytes) / fast_pool_bytes_;
      const tensor::Shape& shape = conv_.output.shape;
      const double cycles = SharedCycles(work.Cycles(), std::array{shape[0], shape[1]},
                                         std::array<int64_t, 2>{1, k.patch_rows}, memory_);
      const double score = cycles * (1 + kPlanesPenalty * share * share);
      if (score >= best_score_) continue;
      best_score_ = score;
      best_ = base_;
      best_->constants = k;
      best_->scratch_bytes = scratch_bytes;
      best_->work = work;
    }
  }

  static int64_t Blocks(const PlanarConstants& k, int64_t rows) {
    return DivideUp((rows - 1) * k.row_lanes + k.output_width, k.vectors * kWordLanes);
  }

  static int64_t PhaseRows(const PlanarConstants& k, int64_t rows, int64_t phase) {
    return rows + (k.row_span - 1 - phase) / k.row_stride;
  }

  static int64_t PhaseVectors(const PlanarConstants& k, int64_t rows, int64_t phase) {
    return DivideUp((PhaseRows(k, rows, phase) - 1) * k.row_lanes + k.output_width + k.reach,
                    kWordLanes);
  }

  // Returns its size.
  static int64_t LayOutScratch(PlanarConstants& k) {
    const int64_t vectors = PhaseVectors(k, k.patch_rows, 0);
    const int64_t split_bytes = k.phases * vectors * kVectorBytes * k.split.planes;
    if (split_bytes > kMaxScratchBytes) return split_bytes;
    k.phase_pitch = vectors * kVectorBytes;
    k.split.plane_pitch = k.phases * k.phase_pitch;
    k.merge.plane_pitch = Blocks(k, k.patch_rows) * k.vectors * kVectorBytes;
    const int64_t patch = k.flat != 0 ? 0
                                      : PhaseRows(k, k.patch_rows, 0) * k.row_pitch +
                                            k.pad_left * k.channels + kVectorBytes;
    k.planes_offset =
        RoundUp(std::max<int64_t>(patch, k.merge.planes * k.merge.plane_pitch), kVectorBytes);
    // Splitting reads the patch in groups of 32 pixels, and the last block reads past its plane.
    return std::max({(vectors * kWordLanes + 1) * k.split.pixel_bytes + kVectorBytes,
                     k.planes_offset + split_bytes + (k.vectors + 1) * kVectorBytes,
                     int64_t{k.planes_offset} + k.merge.words * kVectorBytes});
  }

  static Estimate PatchCycles(const PlanarConstants& k, int64_t rows) {
    if (rows == 0) return {};
    Estimate cycles = kPlanarBand;
    for (int64_t phase = 0; phase < k.phases; ++phase) {
      cycles += PhaseVectors(k, rows, phase) * TranspositionCycles(k.split);
      if (k.flat != 0) continue;
      cycles += PhaseRows(k, rows, phase) * (kStagedRow + StagingOf(k, k.width * k.channels));
    }
    // Two vectors leave no slot free between their loads.
    const double word = k.vectors * kPlaneChannels / 2.0 + (k.vectors == 2 ? 0.6 : 0);
    const Estimate block =
        k.words * word * kPlanarWordPacket + k.vectors * kPlanarResult + kPlanarBlock;
    cycles += k.merge.planes * (kPlanarPlane + Blocks(k, rows) * block);
    const int64_t lines = k.row_lanes == k.output_width ? 1 : rows;
    return cycles +
           lines * (kPlanarMergedRow + DivideUp(rows / lines * k.output_width, kWordLanes) *
                                           TranspositionCycles(k.merge));
  }

  Estimate Cycles(const PlanarConstants& k) const {
    const tensor::Shape& shape = conv_.output.shape;
    const int64_t weight_bytes = k.merge.planes * PlaneWords(k) * 4;
    const int64_t whole_patches = shape[1] / k.patch_rows;
    return shape[0] * (whole_patches * PatchCycles(k, k.patch_rows) +
                       PatchCycles(k, shape[1] % k.patch_rows)) +
           DivideUp(weight_bytes, kVectorBytes) * kPlanarWeightLine;
  }

  const tensor::Conv& conv_;
  const Memory& memory_;
  const int64_t fast_pool_bytes_;  // For each thread.
  PlanarLayout base_;
  std::optional<PlanarLayout> best_;
  double best_score_;
};

}  // namespace

std::optional<PlanarLayout> ChoosePlanarLayout(const tensor::Conv& conv, bool flat,
                                               double rival_cycles, const PassContext& context,
                                               const Memory& memory) {
  const int64_t window_bytes = conv.weights.Elements() / conv.output.shape[3];
  if (context.goals.optimize_memory || conv.weight_zero_point != 0 ||
      conv.output.shape[3] > kMaxMergedPlanes * kPlaneChannels || window_bytes > kMaxWindowBytes ||
      conv.columns.stride * conv.input.shape[3] > kVectorBytes ||
      conv.rows.stride > kMaxRowPhases) {
    return std::nullopt;
  }
  return LayoutChooser(conv, flat, memory, rival_cycles).Run();
}

}  // namespace sluice::hexagon
