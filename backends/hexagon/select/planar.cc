#include "backends/hexagon/select/planar.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "backends/hexagon/select/declare.h"
#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/rates.h"
#include "backends/portable/select.h"

namespace sluice::hexagon {
namespace {

std::vector<int32_t> WordOffsets(const tensor::Conv& conv, const PlanarLayout& layout) {
  const PlanarConstants& k = layout.constants;
  const int64_t pixel_bytes = k.split.pixel_bytes;
  std::vector<int32_t> offsets;
  for (int64_t row = 0; row < k.row_span; row += conv.rows.dilation) {
    for (const int64_t word : layout.row_words) {
      const int64_t lane = (row / k.row_stride * k.row_pitch + word) / pixel_bytes;
      offsets.push_back(word % pixel_bytes / 4 * k.split.plane_pitch +
                        row % k.row_stride * k.phase_pitch + lane * 4);
    }
  }
  return offsets;
}

// For each word of the window, its place once they are sorted by their offsets. Two can have the
// same, in the padding that narrow rows share.
std::vector<int64_t> WordPlaces(const std::vector<int32_t>& offsets) {
  std::vector<int64_t> places;
  for (auto word = offsets.begin(); word != offsets.end(); ++word) {
    places.push_back(std::ranges::count_if(offsets, [&](int32_t other) { return other < *word; }) +
                     std::count(offsets.begin(), word, *word));
  }
  return places;
}

std::string PackWeights(const tensor::Conv& conv, const PlanarLayout& layout,
                        const std::vector<int64_t>& places) {
  const PlanarConstants& k = layout.constants;
  const std::vector<int64_t>& row_words = layout.row_words;
  const std::vector<uint32_t> biases = FoldedBiases(conv, k.pad_value);
  std::vector<uint32_t> packed(k.merge.planes * PlaneWords(k));
  const char* weight = conv.weights.data.data();
  for (int64_t output = 0; output < conv.output.shape[3]; ++output) {
    uint32_t* lane = &packed[output / kPlaneChannels * PlaneWords(k) + output % kPlaneChannels];
    for (int64_t y = 0; y < conv.weights.shape[1]; ++y) {
      for (int64_t i = 0; i < conv.weights.shape[2] * k.channels; ++i, ++weight) {
        const int64_t at = i / k.channels * conv.columns.dilation * k.channels + i % k.channels;
        const auto word = std::ranges::upper_bound(row_words, at) - 1;
        const int64_t index = places[y * std::ssize(row_words) + (word - row_words.begin())];
        lane[kPlanarScaleWords + index * kPlaneChannels] |= uint32_t{static_cast<uint8_t>(*weight)}
                                                            << (at - *word) * 8;
      }
    }
    lane[0] = biases[output];
    lane[kPlaneChannels] = conv.scales[output].multiplier;
    lane[2 * kPlaneChannels] = StoredShift(conv.scales[output]);
  }
  return layout.controls + tensor::BytesOf(packed);
}

}  // namespace

void EmitPlanar(const tensor::Conv& conv, const PlanarLayout& layout, const Target& target,
                Emitter& emitter) {
  const PlanarConstants& k = layout.constants;
  std::vector<int32_t> offsets = WordOffsets(conv, layout);
  VectorConstant weights =
      emitter.Vectors("weights", PackWeights(conv, layout, WordPlaces(offsets)));
  weights.param.pools = portable::ScalarPools(target);
  std::ranges::sort(offsets);
  View planes = emitter.Out(emitter.Alloc("planes", ElementType::kI8, {layout.scratch_bytes}));
  planes.mode = Mode::kScratch;
  emitter.module().function.TypeOf(planes.buffer).pool = target.FastPool().name;

  ExternParam input = InputRowsParam(conv);
  input.overread = kVectorBytes;
  if (k.flat != 0) input.overread += kWordLanes * k.channels;
  if (k.aligned_input != 0) input.align = kVectorBytes;
  ExternParam output = OutputRowsParam(conv);
  if (k.merge.aligned != 0) output.align = kVectorBytes;
  ExternParam scratch = BytesParam(Mode::kScratch, {layout.scratch_bytes}, {});
  scratch.align = kVectorBytes;

  Extern callee =
      DeclareKernel("hvx_planar_v3", FieldsOf(k, offsets),
                    {input, weights.param, output, scratch, TileParam(attr::kTileStart, 1)});
  callee.attributes.Set(attr::kGranules, std::vector<int64_t>{1, k.patch_rows});
  const tensor::Tensor rows = AsRows(conv.output);
  emitter.Call(std::move(callee),
               {emitter.In(AsRows(conv.input)), weights.view, emitter.Out(rows), planes}, {0},
               {rows.shape[0], rows.shape[1]}, {kPlanarCall, layout.work});
}

}  // namespace sluice::hexagon
