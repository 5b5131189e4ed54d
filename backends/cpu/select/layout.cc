#include "backends/cpu/select/layout.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "core/ir/integers.h"
#include "core/tensor/emitter.h"

namespace sluice::cpu {
namespace {

using tensor::Filter;

constexpr int64_t kIdle = -1;
// Of an input or a weight, less its zero point.
constexpr int64_t kLargestCentred = 255;

// The output channel of each lane of each block.
std::vector<int64_t> ChannelsOfLanes(const Filter& op, const FilterConstants& c, int64_t lanes) {
  const int64_t outputs = op.output.shape[3];
  std::vector<int64_t> channels;
  for (int64_t first = 0; first < outputs; first += c.group_outputs) {
    for (int64_t i = 0; i < RoundUp(c.group_outputs, c.vectors * lanes); ++i) {
      channels.push_back(i < c.group_outputs ? (first + i) % outputs : kIdle);
    }
  }
  return channels;
}

// For each element of each step's word, where channel 0 has its weight. With four to a word:
//
//   a 2x2 convolution of 3 channels    0 1 2 3 | 4 5 - - | 6 7 8 9 | 10 11 - -
//   a 3x2 depthwise layer of C         0 2C 4C - | C 3C 5C -
std::vector<int64_t> WeightsOfSteps(const Filter& op, const Blocking& blocking) {
  const FilterConstants& c = blocking.constants;
  const int64_t in_word = ElementsInWord(c.form);
  const int64_t middle = c.steps[1].count;
  const int64_t inner = c.steps[2].count;
  const int64_t runs = blocking.taps_are_innermost ? inner : middle;
  const int64_t run_length = op.weights.shape[2] * op.weights.shape[3] / runs;
  std::vector<int64_t> indices;
  for (int64_t step = 0; step < blocking.Steps(); ++step) {
    const int64_t row = step / inner / middle;
    int64_t run = step / inner % middle;
    int64_t word = step % inner;
    if (blocking.taps_are_innermost) std::swap(run, word);
    for (int64_t i = 0; i < in_word; ++i) {
      const int64_t y = c.is_depthwise != 0 ? row * in_word + i : row;
      const int64_t x = c.is_depthwise != 0 ? 0 : word * in_word + i;
      indices.push_back(y < c.rows.size && x < run_length ? (y * runs + run) * run_length + x
                                                          : kIdle);
    }
  }
  return indices;
}

// A channel's words in the table. Those of floats are their bits.
struct Entry {
  int32_t bias = 0;
  int32_t multiplier = 0;
  int32_t shift = 0;
  int64_t largest_sum = 0;
};

std::vector<Entry> IntegerEntries(const Filter& op, const FilterConstants& c) {
  const std::vector<int32_t> biases = op.bias.Int32s();
  const int64_t depth = op.weights.Elements() / std::ssize(biases);
  std::vector<Entry> entries;
  for (int64_t k = 0; k < std::ssize(biases); ++k) {
    int64_t sum = 0;
    int64_t magnitude = op.weights.IsConstant() ? 0 : depth * kLargestCentred;
    for (int64_t i = 0; op.weights.IsConstant() && i < depth; ++i) {
      const int64_t index = c.is_depthwise != 0 ? i * c.channels + k : k * depth + i;
      const int weight = static_cast<int8_t>(op.weights.data[index]) - op.weight_zero_point;
      sum += weight;
      magnitude += std::abs(weight);
    }
    // Inputs are multiplied as they are staged, so the bias takes their zero point.
    const auto bias =
        static_cast<int32_t>(biases[k] - sum * (op.input_zero_point + c.input_offset));
    const int64_t largest_sum = std::abs(int64_t{biases[k]}) + magnitude * kLargestCentred;
    const tensor::Scale scale = op.scales.empty() ? tensor::Scale{} : op.scales[k];
    const bool gives_zero =
        scale.multiplier == 0 || (largest_sum < kSmallSum && scale.shift <= -kSmallBits - 1);
    entries.push_back(gives_zero ? Entry{bias}
                                 : Entry{bias, scale.multiplier, scale.shift, largest_sum});
  }
  return entries;
}

std::vector<Entry> FloatEntries(const Filter& op) {
  std::vector<Entry> entries(op.bias.Elements());
  for (size_t k = 0; k < entries.size(); ++k) {
    op.bias.data.copy(reinterpret_cast<char*>(&entries[k].bias), sizeof(float), k * sizeof(float));
    if (op.scales.empty()) continue;
    const auto [multiplier, shift] = op.scales[k];
    entries[k].multiplier =
        std::bit_cast<int32_t>(std::ldexp(static_cast<float>(multiplier), shift - 31));
  }
  return entries;
}

Scaling ScalingOf(const Filter& op, const std::vector<Entry>& entries) {
  if (op.scales.empty()) return Scaling::kNone;
  if (op.output.element == ElementType::kF32) return Scaling::kFloat;
  const auto is_small = [](const Entry& entry) {
    return entry.largest_sum < kSmallSum && entry.shift <= 0;
  };
  return std::ranges::all_of(entries, is_small) ? Scaling::kSmall : Scaling::kAny;
}

}  // namespace

std::string PackWeights(const Filter& op, const Blocking& blocking, int64_t lanes) {
  const FilterConstants& c = blocking.constants;
  const std::vector<int64_t> channels = ChannelsOfLanes(op, c, lanes);
  const std::vector<int64_t> indices = WeightsOfSteps(op, blocking);
  const int64_t bytes = ElementBytes(op.weights.element);
  const int64_t in_word = ElementsInWord(c.form);
  const int64_t block = c.vectors * lanes;
  const int64_t apart = c.is_depthwise != 0 ? 1 : op.weights.Elements() / op.output.shape[3];
  std::string packed(channels.size() * indices.size() * bytes,
                     static_cast<char>(op.weight_zero_point));
  for (int64_t lane = 0; lane < std::ssize(channels); ++lane) {
    char* column =
        &packed[(lane / block * block * std::ssize(indices) + lane % block * in_word) * bytes];
    for (int64_t i = 0; channels[lane] != kIdle && i < std::ssize(indices); ++i) {
      if (indices[i] == kIdle) continue;
      op.weights.data.copy(column + (i / in_word * block * in_word + i % in_word) * bytes, bytes,
                           (channels[lane] * apart + indices[i]) * bytes);
    }
  }
  return packed;
}

Table PackTable(const Filter& op, const FilterConstants& c, int64_t lanes) {
  const std::vector<Entry> entries = HasFloats(c.form) ? FloatEntries(op) : IntegerEntries(op, c);
  const tensor::Output& finish = op.finish;
  const Finishing finishing = {
      .scaling = ScalingOf(op, entries),
      .rounds_negatives = finish.min < finish.zero_point &&
                          std::ranges::any_of(
                              entries, [](const Entry& e) { return e.shift < 0; }),
      .bounds = {finish.zero_point, finish.min, finish.max, finish.float_min, finish.float_max}};
  constexpr int32_t Entry::* kRows[] = {&Entry::bias, &Entry::multiplier, &Entry::shift};
  const std::vector<int64_t> channels = ChannelsOfLanes(op, c, lanes);
  std::vector<int32_t> words;
  for (size_t first = 0; first < channels.size(); first += lanes) {
    for (int row = 0; row < TableRows(finishing.scaling); ++row) {
      for (const int64_t k : std::span(channels).subspan(first, lanes)) {
        words.push_back(k == kIdle ? 0 : entries[k].*kRows[row]);
      }
    }
  }
  return {tensor::BytesOf(words), finishing};
}

}  // namespace sluice::cpu
