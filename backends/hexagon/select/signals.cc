#include "backends/hexagon/select/signals.h"

#include <utility>

#include "backends/hexagon/kernels/constants.h"

namespace sluice::hexagon {
namespace {

// With fewer pixels to a vector, or fewer in all, a column is as fast.
constexpr int64_t kMinVectorPixels = 4;

// Returns false, having changed nothing, if they are better as they are.
bool TransposeToRow(tensor::Tensor& input, tensor::Tensor& output, const PassContext& context) {
  const int64_t image_bytes = (input.Bytes() + output.Bytes()) / input.shape[0];
  if (input.shape[2] != 1 || output.shape[2] != 1 || output.shape[1] < kMinVectorPixels ||
      output.shape[3] * kMinVectorPixels > kVectorBytes || context.goals.optimize_memory ||
      2 * image_bytes > context.FastPoolBudget()) {
    return false;
  }
  std::swap(input.shape[1], input.shape[2]);
  std::swap(output.shape[1], output.shape[2]);
  return true;
}

}  // namespace

std::optional<tensor::Conv> TransposedToColumn(tensor::Conv conv, std::string& weights) {
  const tensor::Shape shape = conv.weights.shape;
  const int64_t row = conv.rows.pad_before / conv.rows.dilation;
  if (conv.input.shape[1] != 1 || conv.output.shape[1] != 1 || row >= shape[1] ||
      conv.rows.pad_before % conv.rows.dilation != 0) {
    return std::nullopt;
  }
  const int64_t row_bytes = shape[2] * shape[3];
  for (int64_t o = 0; o < shape[0]; ++o) {
    weights += conv.weights.data.substr((o * shape[1] + row) * row_bytes, row_bytes);
  }
  conv.weights.data = weights;
  for (tensor::Tensor* each : {&conv.input, &conv.weights, &conv.output}) {
    each->shape = {each->shape[0], each->shape[2], 1, each->shape[3]};
  }
  conv.rows = std::exchange(conv.columns, {});
  return conv;
}

std::optional<tensor::Depthwise> TransposedToRow(tensor::Depthwise op, const PassContext& context) {
  if (op.weights.shape[2] != 1 || !TransposeToRow(op.input, op.output, context))
    return std::nullopt;
  std::swap(op.weights.shape[1], op.weights.shape[2]);
  std::swap(op.rows, op.columns);
  return op;
}

std::optional<tensor::Pool> TransposedToRow(tensor::Pool op, const PassContext& context) {
  if (!TransposeToRow(op.input, op.output, context)) return std::nullopt;
  std::swap(op.height, op.width);
  std::swap(op.rows, op.columns);
  return op;
}

std::optional<tensor::Resize> TransposedToRow(tensor::Resize op, const PassContext& context) {
  if (!TransposeToRow(op.input, op.output, context)) return std::nullopt;
  std::swap(op.rows, op.columns);
  return op;
}

}  // namespace sluice::hexagon
