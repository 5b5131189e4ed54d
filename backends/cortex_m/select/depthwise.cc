#include "backends/cortex_m/select/depthwise.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "backends/cortex_m/kernels/constants.h"
#include "backends/cortex_m/kernels/dsp/depthwise.h"
#include "backends/cortex_m/select/conv.h"
#include "backends/cortex_m/select/filter.h"
#include "backends/portable/filter_shapes.h"
#include "core/ir/integers.h"

namespace sluice::cortex_m {
namespace {

using tensor::Depthwise;

int64_t Taps(const Depthwise& op) { return op.weights.shape[1] * op.weights.shape[2]; }

int8_t WeightAt(const Depthwise& op, int64_t tap, int64_t channel) {
  if (channel == kNoChannel) return 0;
  return static_cast<int8_t>(op.weights.data[tap * op.output.shape[3] + channel]);
}

int CentredAt(const Depthwise& op, int64_t tap, int64_t channel) {
  return WeightAt(op, tap, channel) - op.weight_zero_point;
}

// With one input channel, it is an ordinary convolution. `weights` keeps the bytes alive.
tensor::Conv AsConv(const Depthwise& op, std::string& weights) {
  for (int64_t k = 0; k < op.output.shape[3]; ++k) {
    for (int64_t tap = 0; tap < Taps(op); ++tap) weights += static_cast<char>(WeightAt(op, tap, k));
  }
  tensor::Conv conv = {op};
  std::swap(conv.weights.shape[0], conv.weights.shape[3]);
  conv.weights.data = weights;
  return conv;
}

// Whether the sum of two products always fits 16 bits.
bool CanPairTaps(const Depthwise& op) {
  for (int64_t k = 0; k < op.output.shape[3]; ++k) {
    for (int64_t tap = 1; tap < Taps(op); tap += 2) {
      const int first = CentredAt(op, tap - 1, k);
      const int second = CentredAt(op, tap, k);
      if (std::abs(first) + std::abs(second) > UINT8_MAX) return false;
    }
  }
  return true;
}

int32_t PixelsSharingOctets(const Depthwise& op) {
  const int64_t channels = op.input.shape[3];
  if (channels >= kOctet || op.columns.stride != 1) return 1;
  return static_cast<int32_t>(kOctet / std::gcd(channels, kOctet));
}

std::string PackForDsp(const Depthwise& op, const DepthwiseConstants& c,
                       const ChannelTable& table) {
  const Walk walk(c);
  std::string packed;
  for (int64_t k = 0; k < op.output.shape[3]; ++k) {
    std::string weights(sizeof(int32_t) * walk.WeightWords(), '\0');
    walk.ForEachProduct([&](int32_t age, int32_t value, int32_t slot, int32_t count) {
      for (int32_t i = 0; i < count; ++i) {
        weights[Walk::ByteOf(slot + i)] =
            static_cast<char>(WeightAt(op, walk.Tap(age, value + i), k));
      }
    });
    std::vector<int32_t> entry;
    table.Append({&k, 1}, entry);
    packed += weights + tensor::BytesOf(entry);
  }
  return packed;
}

// As kernels/helium/depthwise.cc reads them.
std::string PackForHelium(const Depthwise& op, const DepthwiseConstants& c,
                          const ChannelTable& table) {
  const int64_t lanes = int64_t{c.pixels} * c.channels;
  std::string packed;
  for (int64_t copy = 0; copy < c.multiplier; ++copy) {
    for (int64_t first = 0; first < lanes; first += kOctet) {
      const auto channel = [&](int64_t lane) {
        return first + lane < lanes ? (first + lane) % c.channels * c.multiplier + copy
                                    : kNoChannel;
      };
      for (int64_t i = 0; i < Taps(op) * kOctet; ++i) {
        const int weight = CentredAt(op, i / kOctet, channel(i % kOctet));
        packed += static_cast<char>(weight);
        if (c.weight_zero_point != 0) packed += static_cast<char>(weight >> 8);
      }
      std::vector<int64_t> order = QuadOrder(kOctet, /*by_octets=*/true);
      std::ranges::transform(order, order.begin(), channel);
      std::vector<int32_t> entries;
      table.Append(std::span(order).first(kQuad), entries);
      table.Append(std::span(order).last(kQuad), entries);
      packed += tensor::BytesOf(entries);
    }
  }
  const int64_t padding = RoundUp(c.channels, kOctet) * c.requantisation.InputBytes();
  return packed + std::string(padding, static_cast<char>(c.zero_point));
}

int32_t PhasesOf(const Depthwise& op) {
  return op.columns.stride == 1
             ? portable::SlideConstantsOf(op.columns, op.weights.shape[2]).dilation
             : 1;
}

bool Suits(const Depthwise& op, Family family) {
  if (!IsOrdinary(op) || Taps(op) > kMaxDepthwiseTaps) return false;
  const Form form = ChannelTable(op, family).requantisation().form;
  if (form == Form::kBytesToSums || form == Form::kHalvesInLongs) return false;
  if (family == Family::kHelium) {
    // Half of its sums of bytes saturate where they should wrap, and its scatter has 16-bit
    // offsets.
    const auto is_safe = [](int64_t bias) { return std::abs(bias) < INT32_MAX - (1 << 23); };
    return (form != Form::kBytes || std::ranges::all_of(op.bias.Int32s(), is_safe)) &&
           op.Multiplier() < UINT16_MAX / kOctet;
  }
  // A row in the padding reads another row in its place, so each tile must have one.
  const int64_t height = op.weights.shape[1];
  if (std::max(op.rows.pad_before, op.rows.pad_after) >= op.rows.Span(height)) return false;
  const int64_t phases = PhasesOf(op);
  const int64_t span = (op.columns.Span(op.weights.shape[2]) - 1) / phases + 1;
  const int64_t sums = DivideUp(span, op.columns.stride);
  // Each walk opens its sums first, and a sum with no tap in a step is only moved.
  const bool is_wasteful =
      sums > 3 * DivideUp(op.output.shape[2], phases) || sums > op.weights.shape[2] + 2;
  return !is_wasteful && sums <= kMaxOpenSums &&
         std::min(span, op.columns.stride) * height <= kMaxStepValues;
}

void EmitCall(const Depthwise& op, Family family, portable::Destination to) {
  const ChannelTable table(op, family);
  const bool is_helium = family == Family::kHelium;
  DepthwiseConstants c = {.rows = portable::SlideConstantsOf(op.rows, op.weights.shape[1]),
                          .columns = portable::SlideConstantsOf(op.columns, op.weights.shape[2]),
                          .width = static_cast<int32_t>(op.input.shape[2]),
                          .channels = static_cast<int32_t>(op.input.shape[3]),
                          .multiplier = static_cast<int32_t>(op.Multiplier()),
                          .pads_rows = portable::IsPadded(op.rows),
                          .zero_point = op.input_zero_point,
                          .weight_zero_point = op.weight_zero_point,
                          .phases = is_helium ? 1 : PhasesOf(op),
                          .pairs_taps = is_helium && CanPairTaps(op),
                          .pixels = is_helium ? PixelsSharingOctets(op) : 1,
                          .requantisation = table.requantisation()};
  c.columns.dilation /= c.phases;
  std::string packed = (is_helium ? PackForHelium : PackForDsp)(op, c, table);
  const tensor::Shape words = {std::ssize(packed) / 4};
  const tensor::Shape& shape = op.output.shape;
  portable::KernelCall call(to, "depthwise_conv", c, {shape[0], shape[1], shape[2]});
  portable::AddInputRows(op, call);
  call.Array(to.emitter.Constant("weights", ElementType::kI32, words, std::move(packed)), Mode::kIn)
      .Image(portable::AsRows(op.output), Mode::kOut, {{0, 0}, {1, 1}, {2, 2, shape[3], shape[3]}})
      .TileStarts({1, 2})
      .Emit(op.output.Elements() * (is_helium ? 2 + Taps(op) * 3 / 4 : 16 + Taps(op) * 3 / 2));
}

}  // namespace

bool EmitDepthwise(const Depthwise& op, Family family, portable::Destination to) {
  if (op.input.element != ElementType::kF32 && op.input.shape[3] == 1 && op.Multiplier() > 1) {
    std::string weights;
    return EmitConv(AsConv(op, weights), family, to);
  }
  for (const std::optional<Depthwise>& form : {portable::TransposedToRow(op), std::optional(op)}) {
    if (!form || !Suits(*form, family)) continue;
    EmitCall(*form, family, to);
    return true;
  }
  return false;
}

}  // namespace sluice::cortex_m
