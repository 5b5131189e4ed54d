// The functions that turn each of the model's operators into tensor operators.

#ifndef FRONTENDS_TFLITE_LOWER_H_
#define FRONTENDS_TFLITE_LOWER_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/tensor/tensor.h"
#include "frontends/tflite/node.h"

namespace sluice::tflite {

using tensor::Volume;

// lower_filters.cc
absl::Status LowerConv(Node& node);
absl::Status LowerDepthwise(Node& node);
absl::Status LowerFullyConnected(Node& node);
absl::Status LowerTransposeConv(Node& node);
absl::Status LowerPool(Node& node);

// lower_elementwise.cc
absl::Status LowerBinary(Node& node);
absl::Status LowerRelu(Node& node);
absl::Status LowerBound(Node& node);  // MAXIMUM and MINIMUM.
absl::Status LowerNegate(Node& node);
absl::Status LowerLeakyRelu(Node& node);
absl::Status LowerHardSwish(Node& node);
absl::Status LowerSigmoid(Node& node);  // LOGISTIC and TANH.
absl::Status LowerQuantize(Node& node);
absl::Status LowerDequantize(Node& node);
// `input`, of i8 or u8, in the type and quantisation of the node's output.
absl::StatusOr<Tensor> Requantize(Node& node, const Tensor& input, Quantization quantization);

// lower_reductions.cc
absl::Status LowerReduce(Node& node);
absl::Status LowerSoftmax(Node& node);

// lower_resize.cc
absl::Status LowerResize(Node& node);

// lower_shapes.cc
absl::Status LowerReshape(Node& node);
absl::Status LowerSqueeze(Node& node);
absl::Status LowerExpandDims(Node& node);
absl::Status FoldShape(Node& node);
absl::Status FoldGather(Node& node);
absl::Status FoldProduct(Node& node);
absl::Status FoldArithmetic(Node& node);

// lower_slices.cc
absl::Status LowerSlice(Node& node);
absl::Status LowerStridedSlice(Node& node);
absl::Status LowerSplit(Node& node);
absl::Status LowerSplitV(Node& node);
absl::Status LowerUnpack(Node& node);

// lower_movement.cc
absl::Status LowerTranspose(Node& node);
absl::Status LowerDepthToSpace(Node& node);
absl::Status LowerSpaceToDepth(Node& node);
absl::Status LowerSpaceToBatch(Node& node);
absl::Status LowerBatchToSpace(Node& node);
absl::Status LowerTile(Node& node);
absl::Status LowerPad(Node& node);
absl::Status LowerConcatenation(Node& node);
absl::Status LowerPack(Node& node);
// Dimension d of the result is the input's dimension order[d].
absl::StatusOr<Tensor> Transpose(Builder& builder, const Tensor& input, const Shape& order);
// [N, H, W, height * width * C] to [N, H * height, W * width, C].
absl::StatusOr<Tensor> DepthToSpace(Builder& builder, const Tensor& input, int64_t height,
                                    int64_t width);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_LOWER_H_
