#include "backends/cortex_m/select/conv.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "backends/cortex_m/kernels/constants.h"
#include "backends/cortex_m/select/filter.h"
#include "backends/portable/filter_shapes.h"
#include "core/ir/integers.h"

namespace sluice::cortex_m {
namespace {

using tensor::Conv;

constexpr int64_t kMaxDepth = 1 << 19;
constexpr int64_t kMinGroupDepth = 8;
// Where the DSP extension stages each pixel in its own row, a load's offset must reach the second.
constexpr int64_t kMaxRowDepth = 2046;
// With inputs of at most 128, a sum then fits 24 bits.
constexpr int64_t kMaxOverlaidMagnitude = (1 << 16) - 1;

// The weights as rows, with zeros past their ends and for kNoChannel.
class Weights {
 public:
  explicit Weights(const Conv& op)
      : data_(op.weights.data), depth_(op.weights.Elements() / op.output.shape[3]) {}

  int64_t depth() const { return depth_; }
  int8_t At(int64_t channel, int64_t index) const {
    if (channel == kNoChannel || index >= depth_) return 0;
    return static_cast<int8_t>(data_[channel * depth_ + index]);
  }

 private:
  std::string_view data_;
  int64_t depth_;
};

// `order` has the channels that share a word side by side.
bool CanOverlay(const Weights& weights, std::span<const int64_t> order) {
  for (size_t lane = 0; lane < order.size(); lane += 2) {
    int64_t magnitude = 0;
    for (int64_t i = 0; i < weights.depth(); ++i) {
      const int8_t second = weights.At(order[lane + 1], i);
      if (256 * second + weights.At(order[lane], i) < INT16_MIN) return false;
      magnitude += std::abs(second);
    }
    if (magnitude > kMaxOverlaidMagnitude) return false;
  }
  return true;
}

// The quads of each group in turn.
std::vector<int64_t> ChannelOrder(const Conv& op, bool by_octets) {
  const int64_t outputs = op.output.shape[3] / op.Groups();
  const std::vector<int64_t> of_group = QuadOrder(outputs, by_octets);
  std::vector<int64_t> order;
  for (int64_t group = 0; group < op.Groups(); ++group) {
    for (const int64_t k : of_group) order.push_back(k == kNoChannel ? k : group * outputs + k);
  }
  return order;
}

// As kernels/dsp/products.h reads them.
void PackForDsp(const Weights& weights, const ConvConstants& c, std::span<const int64_t> quad,
                std::string& packed) {
  const bool by_words = !c.requantisation.HasHalves() && (c.pixels == 1 || c.channels % 4 == 0);
  for (int64_t step = 0; step < c.depth / 2; ++step) {
    for (const int64_t lane : {0, 2}) {
      for (const int64_t half : {0, 1}) {
        const int64_t index = by_words ? step / 2 * 4 + step % 2 + 2 * half : 2 * step + half;
        const int8_t first = weights.At(quad[lane], index);
        const int borrow = c.overlaid != 0 && first < 0 ? 1 : 0;
        packed += static_cast<char>(first);
        packed += static_cast<char>(weights.At(quad[lane + 1], index) - borrow);
      }
    }
  }
}

// As kernels/conv.cc reads them for Form::kHalvesInLongs: four bytes unpack as 0, 2, 1, 3.
void PackLongsForDsp(const Weights& weights, const ConvConstants& c, std::span<const int64_t> quad,
                     std::string& packed) {
  for (int64_t start = 0; start < c.depth; start += 4) {
    for (const int64_t channel : quad) {
      for (const int i : {0, 2, 1, 3}) packed += static_cast<char>(weights.At(channel, start + i));
    }
  }
}

// As kernels/helium/products.h reads them.
void PackForHelium(const Weights& weights, const ConvConstants& c, std::span<const int64_t> quad,
                   std::string& packed) {
  const int64_t step = kVectorBytes / c.requantisation.InputBytes();
  const auto pass = [&](std::initializer_list<int> lanes, bool forwards) {
    for (int64_t done = 0; done < c.depth; done += step) {
      const int64_t start = forwards ? done : c.depth - step - done;
      for (const int lane : lanes) {
        for (int64_t i = 0; i < step; ++i) {
          packed += static_cast<char>(weights.At(quad[lane], start + i));
        }
      }
    }
  };
  if (c.pixels == 1) return pass({0, 1, 2, 3}, /*forwards=*/true);
  pass({0, 2}, /*forwards=*/true);
  pass({1, 3}, /*forwards=*/false);
}

// How a family runs a layer.
struct Method {
  int32_t pixels;
  int32_t depth;
  int32_t block;  // Output channels at a time.
  int64_t scratch_bytes;
  double cycles_per_output;
};

Method MethodOf(const Conv& op, int64_t depth, const Requantisation& r, Family family) {
  const bool is_one_pixel = op.output.Elements() == op.output.shape[3];
  const int64_t bytes = r.InputBytes();
  if (r.form == Form::kHalvesInLongs) {
    const bool is_helium = family == Family::kHelium;
    const auto padded = static_cast<int32_t>(RoundUp(depth, is_helium ? kOctet : 4));
    return {1, padded, kQuad, portable::IsPointwise(op) ? 0 : padded * bytes + kVectorBytes,
            40 + padded * (is_helium ? 0.35 : 2)};
  }
  if (family == Family::kHelium) {
    const auto padded = static_cast<int32_t>(RoundUp(depth, kVectorBytes / bytes));
    const int32_t pixels = is_one_pixel ? 1 : 2;
    const bool stages = !portable::IsPointwise(op) || padded != depth;
    return {pixels, padded, kOctet, stages ? bytes * pixels * padded + kVectorBytes : 0,
            3 + padded * r.InputBytes() / (is_one_pixel ? 6.4 : 8)};
  }
  const bool is_in_place = is_one_pixel && portable::IsPointwise(op);
  const auto padded = static_cast<int32_t>(RoundUp(depth, is_in_place ? 4 : 2));
  if (is_in_place) return {1, padded, kQuad, 0, 12 + 1.3 * padded};
  return {2, padded, kQuad, int64_t{4} * padded, 12.0 + padded};
}

void EmitCall(const Conv& op, const ChannelTable& channels, Family family,
              portable::Destination to) {
  const Weights weights(op);
  const int64_t outputs = op.output.shape[3];
  const Requantisation& r = channels.requantisation();
  const Method method = MethodOf(op, weights.depth(), r, family);
  const std::vector<int64_t> order =
      ChannelOrder(op, method.block == kOctet && r.form != Form::kBytesToSums);
  const bool is_padded = portable::IsPadded(op.rows) || portable::IsPadded(op.columns);
  const ConvConstants c = {
      .rows = portable::SlideConstantsOf(op.rows, op.weights.shape[1]),
      .columns = portable::SlideConstantsOf(op.columns, op.weights.shape[2]),
      .groups = static_cast<int32_t>(op.Groups()),
      .channels = static_cast<int32_t>(op.weights.shape[3]),
      .depth = method.depth,
      .tail = static_cast<int32_t>(outputs / op.Groups() % method.block),
      .pixels = method.pixels,
      .is_pointwise = portable::IsPointwise(op),
      .is_padded = is_padded,
      .zero_point = is_padded ? op.input_zero_point : 0,
      .weight_zero_point = op.weight_zero_point,
      .overlaid = family == Family::kDsp && !r.HasHalves() && CanOverlay(weights, order),
      .requantisation = r};
  const auto pack = family == Family::kHelium        ? PackForHelium
                    : r.form == Form::kHalvesInLongs ? PackLongsForDsp
                                                     : PackForDsp;
  std::string packed;
  std::vector<int32_t> table;
  for (size_t first = 0; first < order.size(); first += kQuad) {
    const auto quad = std::span(order).subspan(first, kQuad);
    pack(weights, c, quad, packed);
    channels.Append(quad, table);
  }

  const bool stages = method.scratch_bytes > 0;
  tensor::Shape axes = op.output.shape;
  // The channels of one point of the last axis.
  const int64_t block = c.groups == 1 ? method.block : outputs;
  axes[3] = DivideUp(outputs, block);
  portable::KernelCall call(to, stages ? "staged_conv" : "direct_conv", c, axes);
  portable::AddInputRows(op, call);
  const int64_t quads = std::ssize(order) / kQuad;
  for (auto [hint, bytes] : {std::pair("weights", packed), {"table", tensor::BytesOf(table)}}) {
    const int64_t words = std::ssize(bytes) / 4;
    const int64_t step = c.groups == 1 ? words / quads * (block / kQuad) : words;
    call.Array(to.emitter.Constant(hint, ElementType::kI32, {words}, std::move(bytes)), Mode::kIn,
               {{0, 3, step, step}});
  }
  call.Image(op.output, Mode::kOut, {{0, 0}, {1, 1}, {2, 2}, {3, 3, block, block}});
  if (stages) {
    call.Array(to.emitter.Alloc("staged", ElementType::kI32, {method.scratch_bytes / 4}),
               Mode::kScratch)
        .TileStarts({1, 2});
  }
  call.Granules({1, 1, method.pixels, 1})
      .Emit(static_cast<int64_t>(static_cast<double>(op.output.Elements()) *
                                 method.cycles_per_output));
}

}  // namespace

bool EmitConv(const Conv& op, Family family, portable::Destination to) {
  const int64_t depth = op.weights.Elements() / op.output.shape[3];
  if (!IsOrdinary(op) || depth > kMaxDepth) return false;
  // A single output, or thin groups, would be mostly padding.
  if (op.output.shape[3] == 1 &&
      (family == Family::kDsp || (portable::IsPointwise(op) && depth < kVectorBytes))) {
    return false;
  }
  if (op.Groups() > 1 && (op.output.shape[3] / op.Groups() < kQuad - 1 || depth < kMinGroupDepth))
    return false;
  const ChannelTable channels(op, family);
  const Requantisation& r = channels.requantisation();
  const bool stages_rows = family == Family::kDsp &&
                           op.weights.shape[3] * r.InputBytes() % 4 != 0 &&
                           MethodOf(op, depth, r, family).pixels == 2;
  if (stages_rows && depth > kMaxRowDepth) return false;
  EmitCall(portable::WithLongRows(op), channels, family, to);
  return true;
}

}  // namespace sluice::cortex_m
