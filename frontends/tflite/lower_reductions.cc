// Operators that read whole axes.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ir/status_macros.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using schema::Code;
using tensor::Reduce;

// The input as [outer, count, inner], with the reduced axes brought together in the middle.
absl::StatusOr<Tensor> GatherAxes(Node& node, const std::vector<bool>& reduced) {
  const Shape& shape = node.Input(0).shape;
  const int64_t end = reduced.rend() - std::find(reduced.rbegin(), reduced.rend(), true);
  Shape groups[3];
  Shape extents = {1, 1, 1};
  for (int64_t d = 0; d < std::ssize(shape); ++d) {
    const int group = reduced[d] ? 1 : d < end ? 0 : 2;
    groups[group].push_back(d);
    extents[group] *= shape[d];
  }
  Shape order;
  for (const Shape& group : groups) order.insert(order.end(), group.begin(), group.end());
  if (std::ranges::is_sorted(order)) return node.Input(0).Reshaped(extents);
  SLUICE_ASSIGN_OR_RETURN(const Tensor moved, Transpose(node.builder(), node.Input(0), order));
  return moved.Reshaped(extents);
}

}  // namespace

absl::Status LowerReduce(Node& node) {
  const Shape& input = node.Input(0).shape;
  const bool is_arg_max = node.code() == Code::ARG_MAX;
  SLUICE_ASSIGN_OR_RETURN(const Shape axes, is_arg_max ? node.Integers(1, 1) : node.Integers(1));
  std::vector<bool> reduced(input.size());
  for (int64_t axis : axes) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t d, ResolveAxis(axis, input.size()));
    reduced[d] = true;
  }
  const bool keeps = !is_arg_max && node.Options<schema::ReducerOptions>().keep_dimensions();
  Shape shape;
  for (size_t d = 0; d < input.size(); ++d) {
    if (!reduced[d] || keeps) shape.push_back(reduced[d] ? 1 : input[d]);
  }

  Reduce op{.kind = is_arg_max                        ? Reduce::Kind::kArgMax
                    : node.code() == Code::REDUCE_MAX ? Reduce::Kind::kMax
                                                      : Reduce::Kind::kMean};
  SLUICE_ASSIGN_OR_RETURN(op.input, GatherAxes(node, reduced));
  const Quantization from = node.InputQuantization(0);
  const Quantization to = node.OutputQuantization();
  if (op.kind == Reduce::Kind::kMax && from != to) {
    return Invalid("the input and the output must have the same scale and zero point");
  }
  if (op.kind == Reduce::Kind::kMean && op.input.element == ElementType::kI8) {
    op.input_zero_point = from.zero_point;
    op.finish.zero_point = to.zero_point;
    op.scale = MeanScale(ToScale(double{from.scale} / to.scale), op.input.shape[1]);
  }
  return node.Emit(op, {op.input.shape[0], op.input.shape[2]}, shape);
}

absl::Status LowerSoftmax(Node& node) {
  const Tensor& input = node.Input(0);
  const float beta = node.Options<schema::SoftmaxOptions>().beta();
  if (!std::isfinite(beta) || beta < 0) return Invalid("beta is ", beta);
  const int64_t count = input.shape.empty() ? 1 : input.shape.back();
  tensor::Softmax op{.input = input.Reshaped({input.Elements() / count, count})};
  if (input.element == ElementType::kF32) {
    op.beta = beta;
  } else {
    const Quantization output = node.OutputQuantization();
    if (output.zero_point != -128 || std::abs(output.scale * 256 - 1) > 0.001F) {
      return Invalid("the output must be int8, with the scale 1/256 and the zero point -128");
    }
    op.exponentials = SoftmaxExponentials(beta, node.InputQuantization(0).scale);
  }
  return node.Emit(op, op.input.shape, input.shape);
}

}  // namespace sluice::tflite
