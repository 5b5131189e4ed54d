// Operators that slide a window over an image.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using tensor::Slide;

constexpr int kWeights = 1;

absl::StatusOr<Slide> MakeSlide(schema::Padding padding, int64_t input, int64_t filter,
                                int64_t stride, int64_t dilation) {
  if (std::min({filter, stride, dilation}) < 1 || std::max(stride, dilation) > tensor::kMaxStride) {
    return Invalid("a window must not be empty, and strides and dilations must be from 1 to ",
                   tensor::kMaxStride);
  }
  Slide slide{.stride = stride, .dilation = dilation};
  if (padding == schema::Padding::SAME) {
    const int64_t reach = (DivideUp(input, stride) - 1) * stride + slide.Span(filter);
    const int64_t total = std::max<int64_t>(reach - input, 0);
    slide.pad_before = total / 2;
    slide.pad_after = total - slide.pad_before;
  } else if (padding != schema::Padding::VALID) {
    return Invalid("the padding must be SAME or VALID");
  } else if (slide.Span(filter) > input) {
    return Invalid("a window of ", slide.Span(filter), " does not fit in an input of ", input);
  }
  return slide;
}

// One for each output channel, which is dimension `dimension` of the weights.
absl::StatusOr<std::vector<tensor::Scale>> ChannelScales(const Node& node, int input,
                                                         int dimension) {
  const schema::Tensor& weights = node.DeclaredInput(kWeights);
  const std::span<const float> reals = ScalesOf(weights);
  const int64_t channels = node.Input(kWeights).shape[dimension];
  if (reals.size() != 1 &&
      (std::ssize(reals) != channels || weights.quantization()->dimension() != dimension)) {
    return Invalid("the weights must have one scale, or one for each of the ", channels,
                   " output channels");
  }
  const float input_scale = node.InputQuantization(input).scale;
  const bool multiplies_floats = node.code() == schema::Code::FULLY_CONNECTED && reals.size() == 1;
  std::vector<tensor::Scale> scales;
  for (float real : reals) {
    if (!std::isfinite(real) || real < 0) return Invalid("the weights have the scale ", real);
    const double product = multiplies_floats ? input_scale * real : double{input_scale} * real;
    scales.push_back(ToScale(product / node.OutputQuantization().scale));
  }
  scales.resize(channels, scales.front());
  return scales;
}

// All of a filter but its slides. `input` and `bias` are the positions of those inputs.
absl::StatusOr<tensor::Filter> ReadFilter(Node& node, int input, int bias, int channel_dimension,
                                          schema::Activation activation) {
  tensor::Filter filter{.input = node.Input(input), .weights = node.Input(kWeights)};
  const bool has_bias = node.HasInput(bias) && node.Input(bias).Elements() > 0;
  if (!filter.weights.IsConstant() || (has_bias && !node.Input(bias).IsConstant())) {
    return Invalid("the weights and the bias must be constants");
  }
  const int64_t channels = filter.weights.shape[channel_dimension];
  const bool quantised = filter.input.element == ElementType::kI8;
  SLUICE_RETURN_IF_ERROR(node.builder().Reserve(channels * 3 * 4));  // Biases and scales.
  filter.bias = has_bias
                    ? node.Input(bias).Reshaped({node.Input(bias).Elements()})
                    : node.builder().Constant(quantised ? ElementType::kI32 : ElementType::kF32,
                                              {channels}, std::string(channels * 4, 0));
  SLUICE_ASSIGN_OR_RETURN(filter.finish, node.Finish(activation));
  if (quantised) {
    filter.input_zero_point = node.InputQuantization(input).zero_point;
    SLUICE_ASSIGN_OR_RETURN(filter.scales, ChannelScales(node, input, channel_dimension));
  }
  return filter;
}

Shape OutputShape(const tensor::Filter& filter, int channel_dimension) {
  const Shape& input = filter.input.shape;
  const Shape& weights = filter.weights.shape;
  return {input[0], filter.rows.Positions(input[1], weights[1]),
          filter.columns.Positions(input[2], weights[2]), weights[channel_dimension]};
}

template <typename Operator, typename Options>
absl::Status LowerConvolution(Node& node, int channel_dimension) {
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 4));
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(kWeights, 4));
  const auto& options = node.Options<Options>();
  SLUICE_ASSIGN_OR_RETURN(tensor::Filter filter,
                          ReadFilter(node, 0, 2, channel_dimension, options.activation()));
  const Shape& input = filter.input.shape;
  const Shape& weights = filter.weights.shape;
  SLUICE_ASSIGN_OR_RETURN(
      filter.rows, MakeSlide(options.padding(), input[1], weights[1], options.stride_height(),
                             options.dilation_height()));
  SLUICE_ASSIGN_OR_RETURN(filter.columns,
                          MakeSlide(options.padding(), input[2], weights[2], options.stride_width(),
                                    options.dilation_width()));
  const Shape shape = OutputShape(filter, channel_dimension);
  SLUICE_RETURN_IF_ERROR(node.Emit(Operator{filter}, shape));
  node.builder().CountMacs(Volume(shape, 0, 3) * filter.weights.Elements());
  return absl::OkStatus();
}

// One axis of a transposed convolution, as an ordinary one with `stride` phases for each position:
// output y is phase (y + crop) % stride of position (y + crop) / stride.
struct Phases {
  int64_t stride = 1;
  int64_t taps = 1;
  int64_t crop = 0;
  Slide slide;

  // The original filter's index, which may be past its end.
  int64_t Source(int64_t phase, int64_t tap) const { return phase + (taps - 1 - tap) * stride; }
};

absl::StatusOr<Phases> SplitIntoPhases(schema::Padding padding, int64_t input, int64_t output,
                                       int64_t filter, int64_t stride) {
  // The padding is that of the convolution that this one transposes.
  SLUICE_ASSIGN_OR_RETURN(const Slide forward, MakeSlide(padding, output, filter, stride, 1));
  const int64_t pad = forward.pad_before;
  const int64_t taps = DivideUp(filter, stride);
  const int64_t last_position = (output - 1 + pad) / stride;
  return Phases{.stride = stride,
                .taps = taps,
                .crop = pad % stride,
                .slide = {.pad_before = taps - 1 - pad / stride,
                          .pad_after = std::max<int64_t>(last_position + 1 - input, 0)}};
}

// Gives the filter a set of output channels for each pair of phases.
absl::Status SpreadOverPhases(Builder& builder, const Phases& rows, const Phases& columns,
                              tensor::Filter& filter) {
  const Tensor weights = filter.weights;
  const Shape& old = weights.shape;
  const int64_t phases = rows.stride * columns.stride;
  const Shape shape = {phases * old[0], rows.taps, columns.taps, old[3]};
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(weights.element, shape));
  const int64_t tap_bytes = old[3] * ElementBytes(weights.element);
  SLUICE_RETURN_IF_ERROR(
      builder.Reserve(Volume(shape, 0, 3) * tap_bytes + 3 * phases * filter.bias.Bytes()));
  std::string bytes;
  for (int64_t channel = 0; channel < shape[0]; ++channel) {
    const int64_t phase = channel / old[0];
    for (int64_t tap = 0; tap < rows.taps * columns.taps; ++tap) {
      const int64_t y = rows.Source(phase / columns.stride, tap / columns.taps);
      const int64_t x = columns.Source(phase % columns.stride, tap % columns.taps);
      if (y < old[1] && x < old[2]) {
        const int64_t source = (channel % old[0] * old[1] + y) * old[2] + x;
        bytes += weights.data.substr(source * tap_bytes, tap_bytes);
      } else {
        bytes.append(tap_bytes, 0);
      }
    }
  }
  std::string bias;
  std::vector<tensor::Scale> scales;
  for (int64_t phase = 0; phase < phases; ++phase) {
    bias += filter.bias.data;
    scales.insert(scales.end(), filter.scales.begin(), filter.scales.end());
  }
  filter.weights = builder.Constant(weights.element, shape, std::move(bytes));
  filter.bias =
      builder.Constant(filter.bias.element, {phases * filter.bias.Elements()}, std::move(bias));
  filter.scales = std::move(scales);
  filter.rows = rows.slide;
  filter.columns = columns.slide;
  return absl::OkStatus();
}

}  // namespace

absl::Status LowerConv(Node& node) {
  return LowerConvolution<tensor::Conv, schema::ConvOptions>(node, 0);
}

absl::Status LowerDepthwise(Node& node) {
  return LowerConvolution<tensor::Depthwise, schema::DepthwiseOptions>(node, 3);
}

absl::Status LowerFullyConnected(Node& node) {
  const auto& options = node.Options<schema::FullyConnectedOptions>();
  if (options.weights_format() != 0) return Invalid("shuffled weights are not supported");
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(kWeights, 2));
  SLUICE_ASSIGN_OR_RETURN(tensor::Filter filter, ReadFilter(node, 0, 2, 0, options.activation()));
  const int64_t outputs = filter.weights.shape[0];
  const int64_t depth = filter.weights.shape[1];
  const int64_t batch = filter.input.Elements() / depth;
  Shape shape = options.keep_dimensions() ? filter.input.shape : Shape{batch, depth};
  if (batch * depth != filter.input.Elements() || shape.empty() || shape.back() != depth) {
    return Invalid("weights of shape ", ShapeText(filter.weights.shape),
                   " do not suit an input of shape ", ShapeText(filter.input.shape));
  }
  shape.back() = outputs;
  filter.input.shape = {1, batch, 1, depth};
  filter.weights.shape = {outputs, 1, 1, depth};
  // The reference kernels heed a zero point of the weights only here.
  if (ScalesOf(node.DeclaredInput(kWeights)).size() == 1) {
    filter.weight_zero_point = node.InputQuantization(kWeights).zero_point;
  }
  SLUICE_RETURN_IF_ERROR(node.Emit(tensor::Conv{filter}, {1, batch, 1, outputs}, shape));
  node.builder().CountMacs(batch * depth * outputs);
  return absl::OkStatus();
}

absl::Status LowerTransposeConv(Node& node) {
  constexpr int kInput = 2;
  Builder& builder = node.builder();
  const auto& options = node.Options<schema::TransposeConvOptions>();
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(kInput, 4));
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(kWeights, 4));
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, node.Integers(0, 4));
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(node.OutputElement(), shape));
  SLUICE_ASSIGN_OR_RETURN(tensor::Filter filter,
                          ReadFilter(node, kInput, 3, 0, options.activation()));
  const Shape input = filter.input.shape;
  const Shape weights = filter.weights.shape;
  if (shape[0] != input[0] || shape[3] != weights[0] || weights[3] != input[3]) {
    return Invalid("weights of shape ", ShapeText(weights), " cannot take ", ShapeText(input),
                   " to ", ShapeText(shape));
  }
  SLUICE_ASSIGN_OR_RETURN(const Phases rows, SplitIntoPhases(options.padding(), input[1], shape[1],
                                                             weights[1], options.stride_height()));
  SLUICE_ASSIGN_OR_RETURN(
      const Phases columns,
      SplitIntoPhases(options.padding(), input[2], shape[2], weights[2], options.stride_width()));
  SLUICE_RETURN_IF_ERROR(SpreadOverPhases(builder, rows, columns, filter));
  builder.CountMacs(Volume(input, 0, 3) * tensor::Product(weights));

  SLUICE_ASSIGN_OR_RETURN(
      const Tensor phases,
      builder.Apply(tensor::Conv{filter}, node.OutputElement(), OutputShape(filter, 0)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor image,
                          DepthToSpace(builder, phases, rows.stride, columns.stride));
  auto crop = tensor::Rearrange::Identity(image);
  crop.starts = {0, rows.crop, columns.crop, 0};
  return node.Emit(std::move(crop), shape);
}

absl::Status LowerPool(Node& node) {
  const auto& options = node.Options<schema::PoolOptions>();
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 4));
  tensor::Pool pool{.kind = node.code() == schema::Code::MAX_POOL_2D ? tensor::Pool::Kind::kMax
                                                                     : tensor::Pool::Kind::kAverage,
                    .input = node.Input(0),
                    .height = options.height(),
                    .width = options.width()};
  const Shape& input = pool.input.shape;
  SLUICE_ASSIGN_OR_RETURN(
      pool.rows, MakeSlide(options.padding(), input[1], pool.height, options.stride_height(), 1));
  SLUICE_ASSIGN_OR_RETURN(
      pool.columns, MakeSlide(options.padding(), input[2], pool.width, options.stride_width(), 1));
  SLUICE_ASSIGN_OR_RETURN(pool.finish, node.Finish(options.activation()));
  pool.finish.zero_point = 0;
  return node.Emit(pool, {input[0], pool.rows.Positions(input[1], pool.height),
                          pool.columns.Positions(input[2], pool.width), input[3]});
}

}  // namespace sluice::tflite
