#include "backends/hexagon/select/dot.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "backends/hexagon/select/declare.h"
#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/rates.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice::hexagon {
namespace {

using tensor::Conv;

int64_t BlockOutputs(const DotConstants& k) { return int64_t{k.groups} * k.group_outputs; }
int64_t Blocks(const Conv& conv, const DotConstants& k) {
  return DivideUp(conv.output.shape[3], BlockOutputs(k));
}

int64_t Steps(const DotConstants& k) {
  const int64_t words = DivideUp(k.input_bytes, 4);
  return words / kWordLanes * k.group_outputs +
         std::min<int64_t>(words % kWordLanes, k.group_outputs);
}

int64_t BlockBytes(const DotConstants& k) {
  return (k.FieldVectors() + Steps(k)) * k.groups * kVectorBytes;
}

Estimate WorkOf(const Conv& conv, const DotConstants& k, const Estimate& group = kDotGroup) {
  const int64_t folds = std::countr_zero<uint32_t>(kWordLanes / k.group_outputs);
  return conv.output.shape[1] * Blocks(conv, k) *
         (k.groups * (Steps(k) * kDotWeightVector + group) + folds * kDotFold +
          DivideUp(k.input_bytes, kVectorBytes) * kDotInputVector + kDotBlock);
}

// Sets the block's shape in `k`, and returns its LayerCost.
double ChooseBlock(const Conv& conv, const Memory& memory, DotConstants& k) {
  double least = std::numeric_limits<double>::infinity();
  DotConstants trial = k;
  for (int32_t outputs = 1; outputs <= kMaxDotGroups * kWordLanes;
       outputs += std::min(outputs, kWordLanes)) {
    trial.group_outputs = std::min(outputs, kWordLanes);
    trial.groups = outputs / trial.group_outputs;
    const int64_t blocks = Blocks(conv, trial);
    const double cost = LayerCost({.compute = WorkOf(conv, trial).Cycles(),
                                   .call = kDotCall.cycles,
                                   .chunks = blocks,
                                   .chunk_bytes = BlockBytes(trial),
                                   .bands = conv.output.shape[1],
                                   .input_bytes = conv.input.Bytes(),
                                   .output_bytes = conv.output.Bytes()},
                                  memory);
    if (cost >= least || blocks * BlockBytes(trial) > kMaxBufferBytes) continue;
    least = cost;
    k = trial;
  }
  return least;
}

// Scales that are not per channel are the kernel's constants, and are left 0 here.
std::vector<Channel> ChannelsOf(const Conv& conv, const DotConstants& k) {
  std::vector<Channel> channels;
  for (const uint32_t bias : FoldedBiases(conv, conv.input_zero_point)) {
    const tensor::Scale scale = k.Fields() > 1 ? conv.scales[channels.size()] : tensor::Scale();
    channels.push_back({static_cast<int32_t>(bias), scale.multiplier, StoredShift(scale)});
  }
  return channels;
}

std::string PackBlocks(const Conv& conv, const DotConstants& k,
                       const std::vector<Channel>& channels) {
  std::string packed(Blocks(conv, k) * BlockBytes(k), '\0');
  const int64_t row_words = DivideUp(k.input_bytes, 4);
  for (int64_t output = 0; output < std::ssize(channels); ++output) {
    char* block = &packed[output / BlockOutputs(k) * BlockBytes(k)];
    const int64_t group = output % BlockOutputs(k) / k.group_outputs;
    const int64_t lane = output % k.group_outputs;
    const auto& [bias, multiplier, shift] = channels[output];
    const int32_t fields[] = {bias, multiplier, shift};
    for (int64_t i = 0; i < k.Fields(); ++i) {
      const int64_t word = group * k.FieldVectors() * kWordLanes + i * k.group_outputs + lane;
      std::memcpy(block + 4 * word, &fields[i], 4);
    }
    const std::string_view row = conv.weights.data.substr(output * k.input_bytes, k.input_bytes);
    for (int64_t first = 0; first < row_words; first += kWordLanes) {
      // Together, the output's lanes see consecutive words from `lane` on, cyclically.
      const int64_t words = std::min<int64_t>(row_words - first, kWordLanes);
      for (int64_t i = 0; i < words; ++i) {
        const int64_t step = first / kWordLanes * k.group_outputs + i % k.group_outputs;
        const int64_t vector = (k.FieldVectors() + step) * k.groups + group;
        row.copy(block + vector * kVectorBytes + 4 * (lane + i - i % k.group_outputs), 4,
                 4 * (first + (lane + i) % words));
      }
    }
  }
  return packed;
}

// The plain kernel if there are no corrections.
void EmitCall(const Conv& conv, const DotConstants& k, std::string packed,
              std::optional<Corrections> corrections, Emitter& emitter) {
  const int64_t rows = conv.output.shape[1];
  const int64_t blocks = Blocks(conv, k);
  const tensor::Tensor input = conv.input.Reshaped({rows, k.input_bytes});
  const tensor::Tensor output = AsBytes(conv.output, {rows, conv.output.Bytes() / rows});
  const int64_t block_bytes = BlockOutputs(k) * ElementBytes(conv.output.element);
  const tensor::Tensor weights =
      emitter.Constant("weights", ElementType::kI8, {blocks, BlockBytes(k)}, std::move(packed));
  ExternParam input_param = BytesParam(Mode::kIn, input.shape, {{.dimension = 0, .axis = 0}});
  input_param.overread = kVectorBytes;
  ExternParam weights_param = BytesParam(Mode::kIn, weights.shape, {{.dimension = 0, .axis = 1}});
  weights_param.align = kVectorBytes;
  ExternParam output_param =
      BytesParam(Mode::kOut, output.shape,
                 {{.dimension = 0, .axis = 0},
                  {.dimension = 1, .axis = 1, .step = block_bytes, .span = block_bytes}});
  output_param.strided = true;
  if (!corrections) {
    emitter.Call(
        DeclareKernel(conv.output.element == ElementType::kI32 ? "hvx_dot_sums" : "hvx_dot_v2",
                      FieldsOf(k), {input_param, weights_param, output_param}),
        {emitter.In(input), emitter.In(weights), emitter.Out(output)}, {}, {rows, blocks},
        {kDotCall, WorkOf(conv, k)});
    return;
  }
  VectorConstant words = emitter.Vectors("corrections", std::move(corrections->bytes));
  words.param.overread = kVectorBytes;
  emitter.Call(
      DeclareKernel(
          "hvx_corrected_dot", FieldsOf(CorrectedDotConstants{k, corrections->format}),
          {input_param, weights_param, words.param, output_param, TileParam(attr::kTileStart, 1)}),
      {emitter.In(input), emitter.In(weights), words.view, emitter.Out(output)}, {0},
      {rows, blocks}, {kDotCall, WorkOf(conv, k, kDotCorrectedGroup)});
}

}  // namespace

bool DotSelector::Emit(const Conv& conv, double rival_cost, Emitter& emitter) {
  if (conv.weight_zero_point != 0) return false;
  DotConstants k = {.input_bytes = static_cast<int32_t>(conv.input.shape[3]),
                    .requantisation = RequantisationOf(conv.scales, conv.finish)};
  const double cost = ChooseBlock(conv, emitter.memory(), k);
  if (k.groups == 0 || WorkOf(conv, k).Cycles() >= rival_cost * emitter.memory().threads)
    return false;
  const auto [entry, is_new] = packed_.try_emplace(
      {k.input_bytes, k.requantisation.per_channel, std::string(conv.weights.data)});
  // Weights that come again are likely to stay in the fast pool, which the other kernels' could
  // not.
  if (is_new && cost >= rival_cost) return false;

  const std::vector<Channel> channels = ChannelsOf(conv, k);
  Packed& packed = entry->second;
  if (packed.bytes.empty()) packed = {k, channels, PackBlocks(conv, k, channels)};
  k.group_outputs = packed.k.group_outputs;
  k.groups = packed.k.groups;
  std::optional<Corrections> corrections;
  if (channels != packed.channels) corrections = Correct(k, packed.channels, channels);
  EmitCall(conv, k, packed.bytes, std::move(corrections), emitter);
  return true;
}

bool EmitDotSums(const Conv& conv, Emitter& emitter) {
  if (conv.weight_zero_point != 0) return false;
  DotConstants k = {.input_bytes = static_cast<int32_t>(conv.input.shape[3])};
  ChooseBlock(conv, emitter.memory(), k);
  if (k.groups == 0) return false;
  EmitCall(conv, k, PackBlocks(conv, k, ChannelsOf(conv, k)), std::nullopt, emitter);
  return true;
}

}  // namespace sluice::hexagon
