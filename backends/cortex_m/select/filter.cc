#include "backends/cortex_m/select/filter.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/tensor/fixed_point.h"

namespace sluice::cortex_m {
namespace {

// A usual scale that gives 0 for every sum, as a multiplier of 0 does.
constexpr ScaleConstants kZeroScale = {1 << 30, -32};

std::vector<int64_t> BiasesOf(const tensor::Filter& op) {
  if (op.bias.element == ElementType::kI32) {
    const std::vector<int32_t> words = op.bias.Int32s();
    return {words.begin(), words.end()};
  }
  std::vector<int64_t> biases(op.bias.Elements());
  std::memcpy(biases.data(), op.bias.data.data(), op.bias.Bytes());
  return biases;
}

// `magnitudes` are the sums of each channel's weights without their signs.
Form FormOf(const tensor::Filter& op, std::span<const int64_t> biases,
            std::span<const int64_t> magnitudes) {
  if (op.output.element == ElementType::kI32) return Form::kBytesToSums;
  if (op.output.element == ElementType::kI8) return Form::kBytes;
  if (op.bias.element == ElementType::kI32) return Form::kHalves;
  for (size_t k = 0; k < biases.size(); ++k) {
    const int64_t room = INT32_MAX + magnitudes[k] * INT16_MIN;
    const bool shifts_enough = op.scales[k].shift <= -2 || op.scales[k].multiplier == 0;
    if (biases[k] > room || biases[k] < -room || !shifts_enough) return Form::kHalvesInLongs;
  }
  return Form::kHalvesInWords;
}

// As Form::kHalvesInWords describes.
ScaleConstants ForWords(const ScaleConstants& scale, Family family) {
  const int32_t shift = std::min(scale.shift, -2);
  const int32_t reduced = tensor::RescaleWide(1 << 15, scale.multiplier, 0);
  return {reduced << 16, family == Family::kDsp ? -shift - 2 : shift};
}

}  // namespace

std::vector<int64_t> QuadOrder(int64_t channels, bool by_octets) {
  std::vector<int64_t> order;
  for (int64_t i = 0; i < RoundUp(channels, kQuad); ++i) {
    const int64_t lane = i % kOctet;
    const bool is_in_octet = by_octets && i - lane + kOctet <= channels;
    const int64_t channel = is_in_octet ? i - lane + lane % kQuad * 2 + lane / kQuad : i;
    order.push_back(channel < channels ? channel : kNoChannel);
  }
  return order;
}

ChannelTable::ChannelTable(const tensor::Filter& op, int64_t run, Family family)
    : biases_(BiasesOf(op)) {
  std::vector<int64_t> magnitudes(biases_.size());
  for (size_t i = 0; i < op.weights.data.size(); ++i) {
    const int weight = static_cast<int8_t>(op.weights.data[i]) - op.weight_zero_point;
    const size_t channel = i / run % biases_.size();
    biases_[channel] -= int64_t{weight} * op.input_zero_point;
    magnitudes[channel] += std::abs(weight);
  }
  Requantisation& r = requantisation_;
  r.form = FormOf(op, biases_, magnitudes);
  if (r.form == Form::kBytesToSums) return;
  for (const auto [multiplier, shift] : op.scales) {
    const ScaleConstants scale = {multiplier, shift};
    scales_.push_back(r.form == Form::kHalvesInWords ? ForWords(scale, family) : scale);
  }
  r.finish = {.zero_point = op.finish.zero_point, .min = op.finish.min, .max = op.finish.max};
  r.per_channel = r.form == Form::kHalvesInLongs ||
                  std::ranges::count(op.scales, op.scales[0]) != std::ssize(op.scales);
  if (!r.per_channel) r.scale = scales_[0];
  if (!r.per_channel || op.bias.element == ElementType::kI64) return;
  const auto is_usual = [](const ScaleConstants& scale) {
    return scale.multiplier == 0 || IsUsual(scale);
  };
  r.scales = std::ranges::all_of(scales_, is_usual) ? Scales::kUsual
             : r.form == Form::kBytes && std::ranges::all_of(scales_, IsUnshifted)
                 ? Scales::kUnshifted
                 : Scales::kAny;
  if (r.scales == Scales::kAny) return;
  for (ScaleConstants& scale : scales_) {
    if (scale.multiplier == 0 && r.scales == Scales::kUsual) scale = kZeroScale;
    if (family == Family::kDsp) scale = ForDsp(scale);
  }
}

void ChannelTable::Append(std::span<const int64_t> channels, std::vector<int32_t>& words) const {
  const auto append = [&](const auto& word_of) {
    for (const int64_t k : channels) {
      words.push_back(k == kNoChannel ? 0 : static_cast<int32_t>(word_of(k)));
    }
  };
  append([&](int64_t k) { return biases_[k]; });
  if (requantisation_.per_channel == 0) return;
  append([&](int64_t k) { return scales_[k].multiplier; });
  append([&](int64_t k) { return scales_[k].shift; });
  if (requantisation_.form == Form::kHalvesInLongs)
    append([&](int64_t k) { return biases_[k] >> 32; });
}

bool IsOrdinary(const tensor::Filter& op) {
  const auto reach = [](int64_t extent, const tensor::Slide& slide) {
    return static_cast<double>(extent + slide.pad_before + slide.pad_after + slide.stride +
                               slide.dilation);
  };
  const double bytes = reach(op.input.shape[1], op.rows) * reach(op.input.shape[2], op.columns) *
                       static_cast<double>(op.input.shape[3] * ElementBytes(op.input.element));
  return op.input.element != ElementType::kF32 && bytes <= kMaxBufferBytes;
}

}  // namespace sluice::cortex_m
