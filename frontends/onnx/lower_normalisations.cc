// Operators that scale their elements by totals, or by the statistics of training.

#include <cmath>
#include <utility>
#include <vector>

#include "core/ir/status_macros.h"
#include "frontends/graph/any_scale.h"
#include "frontends/graph/float_math.h"
#include "frontends/onnx/constants.h"
#include "frontends/onnx/epilogue.h"
#include "frontends/onnx/lower.h"

namespace sluice::onnx {
namespace {

using enum ElementType;
using graph::Affine;

constexpr float kEpsilon = 1e-5F;

// The dimensions from `first` on, as one.
Result Flattened(Node& node, const Operand& input, int64_t first) {
  Shape shape = input.shape();
  shape[first] = Volume(shape, first, shape.size());
  shape.resize(first + 1);
  return Reshape(node, input, shape);
}

// Of the result, if integers can compute it. Otherwise `rows` become floats.
absl::StatusOr<graph::Type> ChooseType(Node& node, Operand& rows, bool fits,
                                       std::optional<graph::Type> destination) {
  if (destination && rows.IsQuantised() && fits) return *destination;
  SLUICE_ASSIGN_OR_RETURN(rows, node.reals().AsFloats(rows));
  return graph::Type{};
}

// A vector unit's lanes run along the last stored dimensions. A short axis would leave most of them
// empty, so it goes first.
Result WithFullLanes(Node& node, const Operand& rows, int64_t axis) {
  constexpr int64_t kLanes = 32;
  if (Volume(rows.stored.shape, rows.order[axis] + 1, rows.rank()) >= kLanes) return rows;
  const bool is_short =
      rows.Extent(axis) < kLanes && rows.stored.Elements() >= kLanes * rows.Extent(axis);
  return node.layouts().WithDimensionAt(rows, axis, is_short ? 0 : std::ssize(rows.order) - 1);
}

Result Softmax(Node& node, bool is_logarithm) {
  // Before opset 13, a row runs from the axis to the end.
  const bool is_old = node.Int("opset", node.opset()) < 13;
  SLUICE_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(is_old ? 1 : -1));
  SLUICE_ASSIGN_OR_RETURN(Operand rows,
                          is_old ? Flattened(node, node.Input(0), axis) : node.Input(0));
  SLUICE_ASSIGN_OR_RETURN(
      const graph::Type type,
      ChooseType(node, rows, !is_logarithm && rows.Extent(axis) <= graph::kMaxSoftmaxRow,
                 node.Destination()));
  SLUICE_ASSIGN_OR_RETURN(rows, type.element == kF32 ? node.layouts().WithLast(rows, axis)
                                                     : WithFullLanes(node, rows, axis));
  graph::Builder& builder = node.builder();
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor result,
      is_logarithm ? graph::LogSoftmax(builder, rows.value(), type)
      : type.element == kF32
          ? graph::Softmax(builder, rows.value(), 1, type)
          : graph::SoftmaxAtAnyScale(builder, rows.value(), rows.order[axis], type));
  return Reshape(node, rows.Holding(type, result), node.Input(0).shape());
}

// The inputs 1 and 2 are the factors and the offsets of the model's dimension `dimension`.
absl::StatusOr<Affine> ReadAffine(Node& node, const Operand& rows, int64_t dimension) {
  Affine affine = {.shape = Shape(rows.rank(), 1)};
  const int64_t count = affine.shape[rows.order[dimension]] = rows.Extent(dimension);
  for (int i = 1; i <= 2 && node.Has(i); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<float> values, node.Floats(i));
    if (values.size() != 1 && std::ssize(values) != count)
      return Invalid("its input ", i, " has ", values.size(), " values, not ", count);
    (i == 1 ? affine.factors : affine.offsets).assign(values.begin(), values.end());
  }
  return affine;
}

// Along the model's last dimension.
Result Standardize(Node& node, Operand rows, const Affine& affine,
                   std::optional<graph::Type> destination) {
  const float epsilon = node.Real("epsilon", kEpsilon);
  if (!(epsilon >= 0 && epsilon <= 1)) return Invalid("epsilon must be from 0 to 1, not ", epsilon);
  SLUICE_ASSIGN_OR_RETURN(
      const graph::Type type,
      ChooseType(node, rows, rows.shape().back() <= graph::MaxRowOf(rows.stored.element),
                 destination));
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor result,
      graph::Standardize(node.builder(), rows.value(), rows.order.back(), epsilon, affine, type));
  return Reshape(node, rows.Holding(type, result), node.Input(0).shape());
}

// Of the dimension 1 of `input`.
Result ApplyToChannels(Node& node, Operand input, Affine affine) {
  affine.shape.assign(input.rank(), 1);
  affine.shape[input.order[1]] = input.Extent(1);
  graph::Builder& builder = node.builder();
  if (input.IsQuantised()) {
    const graph::Type type = node.Destination().value_or(graph::Type{});
    SLUICE_ASSIGN_OR_RETURN(const Tensor result,
                            graph::ApplyAffine(builder, input.value(), affine, type));
    return input.Holding(type, result);
  }
  SLUICE_ASSIGN_OR_RETURN(input, node.reals().AsFloats(input));
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor result,
      graph::ApplyAffineToFloats(builder, input.stored, {}, affine, [](Float x) { return x; }));
  return input.Holding(result);
}

absl::Status ExpectRank(const Operand& input, size_t least) {
  if (input.rank() >= least) return absl::OkStatus();
  return Invalid("its input must have ", least, " dimensions or more, not ", input.rank());
}

}  // namespace

Result LowerSoftmax(Node& node) { return Softmax(node, /*is_logarithm=*/false); }

Result LowerLogSoftmax(Node& node) { return Softmax(node, /*is_logarithm=*/true); }

std::optional<Affine> AffineOfBatchNormalization(Scope& scope, const schema::Node& node,
                                                 int64_t channels) {
  const schema::Attribute* training = FindAttribute(node, "training_mode");
  if (node.inputs_size() != 5 || node.outputs_size() != 1 ||
      (training != nullptr && training->integer() != 0))
    return std::nullopt;
  std::vector<std::vector<float>> lists;  // The scales, biases, means and variances.
  for (int i = 1; i < 5; ++i) {
    const std::optional<Operand> constant = scope.FindConstant(node.inputs(i));
    auto values =
        constant ? ByChannel(scope.model().reals, *constant, 1, 0, channels) : std::nullopt;
    if (!values) return std::nullopt;
    lists.push_back(*std::move(values));
  }
  const schema::Attribute* stated = FindAttribute(node, "epsilon");
  const double epsilon = stated != nullptr ? stated->real() : kEpsilon;
  Affine affine = {.factors = {}, .offsets = {}};
  for (int64_t c = 0; c < channels; ++c) {
    affine.factors.push_back(lists[0][c] / std::sqrt(lists[3][c] + epsilon));
    affine.offsets.push_back(lists[1][c] - lists[2][c] * affine.factors.back());
  }
  return affine;
}

Result LowerBatchNormalization(Node& node) {
  const Operand& input = node.Input(0);
  SLUICE_RETURN_IF_ERROR(ExpectRank(input, 2));
  SLUICE_RETURN_IF_ERROR(node.builder().Reserve(input.Extent(1) * sizeof(double)));
  const std::optional<Affine> affine =
      AffineOfBatchNormalization(node.scope(), node.proto(), input.Extent(1));
  if (!affine)
    return Invalid("it must be for inference, with constants for each of the ", input.Extent(1),
                   " channels");
  return ApplyToChannels(node, input, *affine);
}

Result LowerLayerNormalization(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(-1));
  SLUICE_ASSIGN_OR_RETURN(const Operand rows, Flattened(node, node.Input(0), axis));
  for (int i = 1; i <= 2 && node.Has(i); ++i) {
    const Shape shape = WithRank(node.Input(i), node.Input(0).rank()).shape();
    if (shape.size() != node.Input(0).rank() || Volume(shape, 0, axis) != 1) {
      return Invalid("its input ", i, " must vary only along the normalised axes");
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const Affine affine, ReadAffine(node, rows, axis));
  return Standardize(node, rows, affine, node.Destination());
}

Result LowerInstanceNormalization(Node& node) {
  SLUICE_RETURN_IF_ERROR(ExpectRank(node.Input(0), 3));
  SLUICE_ASSIGN_OR_RETURN(const Operand rows, Flattened(node, node.Input(0), 2));
  SLUICE_ASSIGN_OR_RETURN(const Affine affine, ReadAffine(node, rows, 1));
  return Standardize(node, rows, affine, node.Destination());
}

Result LowerGroupNormalization(Node& node) {
  const Operand& input = node.Input(0);
  SLUICE_RETURN_IF_ERROR(ExpectRank(input, 2));
  const int64_t groups = node.Int("num_groups", 0);
  if (groups < 1 || input.Extent(1) % groups != 0)
    return Invalid(groups, " groups do not suit ", input.Extent(1), " channels");
  SLUICE_ASSIGN_OR_RETURN(
      const Operand rows,
      Reshape(node, input,
              {input.Extent(0), groups, input.stored.Elements() / input.Extent(0) / groups}));
  // Before opset 21, the factors and offsets are those of the groups.
  if (node.opset() < 21) {
    SLUICE_ASSIGN_OR_RETURN(const Affine affine, ReadAffine(node, rows, 1));
    return Standardize(node, rows, affine, node.Destination());
  }
  // No element is more than sqrt(count) standard deviations from the mean.
  const bool gives_bytes = node.Destination().value_or(graph::Type{}).element == kI8;
  const std::optional<graph::Type> between =
      graph::Type{kI16, {std::sqrt(static_cast<float>(rows.Extent(2))) / INT16_MAX}};
  SLUICE_ASSIGN_OR_RETURN(const Operand standard,
                          Standardize(node, rows, {}, gives_bytes ? between : std::nullopt));
  SLUICE_ASSIGN_OR_RETURN(const Affine affine, ReadAffine(node, standard, 1));
  return ApplyToChannels(node, standard, affine);
}

Result LowerLpNormalization(Node& node) {
  const int64_t power = node.Int("p", 2);
  if (power != 1 && power != 2) return Invalid("p must be 1 or 2");
  SLUICE_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(-1));
  SLUICE_ASSIGN_OR_RETURN(const Operand input, node.reals().AsFloats(node.Input(0)));
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor result,
      node.builder().Compute(
          {input.stored}, kF32, {input.order[axis]}, [&](std::span<const Int> bits) {
            const Float x(bits[0]);
            const Float norm = power == 1 ? Sum(Abs(x)) : graph::Sqrt(Sum(x * x));
            return Select(Equal(norm, 0.0F), Float(0.0F), x / norm).bits;
          }));
  return input.Holding(result);
}

// The mean of the squares of nearby channels is a pool over the channels.
Result LowerLrn(Node& node) {
  SLUICE_RETURN_IF_ERROR(ExpectRank(node.Input(0), 3));
  const int64_t size = node.Int("size", 0);
  if (size < 1 || size > INT16_MAX) return Invalid("the size must be from 1 to ", INT16_MAX);
  graph::Builder& builder = node.builder();
  SLUICE_ASSIGN_OR_RETURN(const Operand input, node.reals().AsFloats(node.Input(0)));
  const Shape& shape = input.stored.shape;
  const int64_t channels = input.order[1];
  const Tensor image = input.stored.Reshaped(
      {Volume(shape, 0, channels), 1, shape[channels], Volume(shape, channels + 1, shape.size())});
  SLUICE_ASSIGN_OR_RETURN(
      Tensor squares, graph::Combine(builder, graph::Arithmetic::kMultiply, {image}, {image}, {}));
  SLUICE_ASSIGN_OR_RETURN(
      squares, graph::Pad(builder, squares, {0, 0, 0, 0, (size - 1) / 2, size / 2, 0, 0}, 0));
  SLUICE_ASSIGN_OR_RETURN(const Tensor means, graph::Pool(builder, {squares}, {}, {.width = size}));
  const float alpha = node.Real("alpha", 1e-4F);
  const float beta = node.Real("beta", 0.75F);
  const float bias = node.Real("bias", 1);
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor result,
      builder.Compute({input.stored, means.Reshaped(shape)}, kF32, [&](std::span<const Int> x) {
        return (Float(x[0]) * graph::Exp(graph::Log(Float(x[1]) * alpha + bias) * -beta)).bits;
      }));
  return input.Holding(result);
}

}  // namespace sluice::onnx
