// Operators that reorder, repeat, surround or join tensors.

#include <algorithm>
#include <utility>

#include "core/ir/status_macros.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using tensor::Rearrange;

// Reads the input as `extents`, swaps the middle two of the four, and reads that as `shape`.
absl::StatusOr<Tensor> SwapMiddle(Builder& builder, const Tensor& input, Shape extents,
                                  Shape shape) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor result,
                          Transpose(builder, input.Reshaped(std::move(extents)), {0, 2, 1, 3}));
  return result.Reshaped(std::move(shape));
}

// Joins matrices side by side. Pairing them off copies each element about log2(count) times.
absl::StatusOr<Tensor> JoinRows(Builder& builder, std::span<const Tensor> parts) {
  if (parts.size() == 1) return parts[0];
  SLUICE_ASSIGN_OR_RETURN(const Tensor a, JoinRows(builder, parts.first(parts.size() / 2)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor b, JoinRows(builder, parts.subspan(parts.size() / 2)));
  return builder.Apply(tensor::Concat{.a = a, .b = b}, a.element,
                       {a.shape[0], a.shape[1] + b.shape[1]});
}

// With `new_axis`, each input first gains a dimension there.
absl::Status EmitJoined(Node& node, int64_t axis_option, bool new_axis) {
  std::vector<Tensor> parts;
  Shape shape;
  for (int i = 0; i < node.InputCount(); ++i) {
    if (!node.HasInput(i)) return Invalid("input ", i, " is missing");
    Tensor part = node.Input(i);
    if (part.Elements() == 0) continue;
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis,
                            ResolveAxis(axis_option, part.shape.size() + (new_axis ? 1 : 0)));
    if (new_axis) part.shape.insert(part.shape.begin() + axis, 1);
    Shape joined = part.shape;
    if (!parts.empty()) {
      if (shape.size() == joined.size()) joined[axis] = shape[axis];
      if (joined != shape) {
        return Invalid("input ", i, ", of shape ", ShapeText(node.Input(i).shape),
                       ", does not match those before it");
      }
      joined[axis] += part.shape[axis];
    }
    shape = std::move(joined);
    if (node.InputQuantization(i) != node.OutputQuantization()) {
      SLUICE_ASSIGN_OR_RETURN(part, Requantize(node, part, node.InputQuantization(i)));
    }
    const int64_t rows = Volume(part.shape, 0, axis);
    parts.push_back(part.Reshaped({rows, part.Elements() / rows}));
  }
  if (parts.empty()) return Invalid("all inputs are empty");
  if (parts.size() == 1) return node.Yield(node.builder().Reshape(parts[0], shape));
  SLUICE_ASSIGN_OR_RETURN(const Tensor joined, JoinRows(node.builder(), parts));
  return node.Yield(joined.Reshaped(shape));
}

absl::StatusOr<int32_t> PadValue(const Node& node) {
  if (!node.HasInput(2)) return node.OutputQuantization().zero_point;
  const Tensor& value = node.Input(2);
  if (!value.IsConstant() || value.Elements() != 1 || value.element != node.Input(0).element) {
    return Invalid("the value to pad with must be one constant, of the input's type");
  }
  return ElementBytes(value.element) == 1 ? static_cast<int8_t>(value.data[0]) : value.Int32s()[0];
}

// `amounts` holds the padding before and after each dimension.
absl::StatusOr<Tensor> Padded(Builder& builder, const Tensor& input, const Shape& amounts,
                              int32_t value) {
  if (std::ranges::count(amounts, 0) == std::ssize(amounts)) {
    return builder.Reshape(input, input.shape);
  }
  tensor::Pad op{.input = input, .value = value};
  Shape shape = input.shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    op.before.push_back(amounts[2 * d]);
    shape[d] += amounts[2 * d] + amounts[2 * d + 1];
  }
  return builder.Apply(std::move(op), input.element, shape);
}

// The operands of SPACE_TO_BATCH_ND or its inverse. A sequence counts as an image of one column.
struct Blocks {
  Tensor image;
  int64_t height = 1;
  int64_t width = 1;
  Shape margins;  // To pad or to crop: two for each of the four dimensions.
};

absl::StatusOr<Blocks> ReadBlocks(const Node& node) {
  Tensor image = node.Input(0);
  const bool is_sequence = image.shape.size() == 3;
  if (!is_sequence) SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 4));
  SLUICE_ASSIGN_OR_RETURN(Shape block, node.Integers(1, image.shape.size() - 2));
  SLUICE_ASSIGN_OR_RETURN(Shape margins, node.Integers(2, 2 * block.size()));
  if (std::ranges::min(block) < 1 || std::ranges::min(margins) < 0) {
    return Invalid("blocks must not be empty, and margins must not be negative");
  }
  if (is_sequence) image.shape.insert(image.shape.begin() + 2, 1);
  block.resize(2, 1);
  margins.insert(margins.begin(), 2, 0);
  margins.resize(8, 0);
  return Blocks{std::move(image), block[0], block[1], std::move(margins)};
}

absl::Status YieldImage(Node& node, const Tensor& image, Shape shape) {
  if (node.Input(0).shape.size() == 3) shape.erase(shape.begin() + 2);
  return node.Yield(image.Reshaped(std::move(shape)));
}

}  // namespace

absl::StatusOr<Tensor> Transpose(Builder& builder, const Tensor& input, const Shape& order) {
  if (input.shape.empty()) return builder.Reshape(input, {});
  Rearrange op = Rearrange::Identity(input);
  Shape shape;
  for (size_t d = 0; d < order.size(); ++d) {
    SLUICE_ASSIGN_OR_RETURN(op.sources[d], ResolveAxis(order[d], order.size()));
    shape.push_back(input.shape[op.sources[d]]);
  }
  return builder.Apply(std::move(op), input.element, shape);
}

absl::StatusOr<Tensor> DepthToSpace(Builder& builder, const Tensor& input, int64_t height,
                                    int64_t width) {
  const Shape& shape = input.shape;
  return SwapMiddle(builder, input, {shape[0] * shape[1], shape[2], height, shape[3] / height},
                    {shape[0], shape[1] * height, shape[2] * width, shape[3] / height / width});
}

absl::Status LowerTranspose(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Shape order, node.Integers(1, node.Input(0).shape.size()));
  return node.Yield(Transpose(node.builder(), node.Input(0), order));
}

absl::Status LowerDepthToSpace(Node& node) {
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 4));
  const int64_t block = node.Options<schema::DepthToSpaceOptions>().block();
  if (block < 1 || node.Input(0).shape[3] % (block * block) != 0) {
    return Invalid("blocks of ", block, " do not suit the shape ", ShapeText(node.Input(0).shape));
  }
  return node.Yield(DepthToSpace(node.builder(), node.Input(0), block, block));
}

absl::Status LowerSpaceToDepth(Node& node) {
  SLUICE_RETURN_IF_ERROR(node.ExpectRank(0, 4));
  const int64_t block = node.Options<schema::SpaceToDepthOptions>().block();
  const Shape& shape = node.Input(0).shape;
  if (block < 1 || shape[1] % block != 0 || shape[2] % block != 0) {
    return Invalid("blocks of ", block, " do not suit the shape ", ShapeText(shape));
  }
  const int64_t height = shape[1] / block;
  const int64_t width = shape[2] / block;
  return node.Yield(SwapMiddle(node.builder(), node.Input(0),
                               {shape[0] * height, block, width, block * shape[3]},
                               {shape[0], height, width, block * block * shape[3]}));
}

absl::Status LowerTile(Node& node) {
  Tensor tiled = node.Input(0);
  Shape shape = tiled.shape;
  SLUICE_ASSIGN_OR_RETURN(const Shape repeats, node.Integers(1, shape.size()));
  for (size_t d = 0; d < shape.size(); ++d) {
    if (repeats[d] == 1) continue;
    const int64_t outer = Volume(shape, 0, d);
    const int64_t inner = Volume(shape, d, shape.size());
    Rearrange op = Rearrange::Identity(tiled.Reshaped({outer, 1, inner}));
    op.steps[1] = 0;
    SLUICE_ASSIGN_OR_RETURN(tiled,
                            node.builder().Apply(op, tiled.element, {outer, repeats[d], inner}));
    shape[d] *= repeats[d];
  }
  return node.Yield(node.builder().Reshape(tiled, shape));
}

absl::Status LowerPad(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Shape amounts, node.Integers(1, 2 * node.Input(0).shape.size()));
  SLUICE_ASSIGN_OR_RETURN(const int32_t value, PadValue(node));
  return node.Yield(Padded(node.builder(), node.Input(0), amounts, value));
}

absl::Status LowerSpaceToBatch(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(node));
  SLUICE_ASSIGN_OR_RETURN(const Tensor padded, Padded(node.builder(), blocks.image, blocks.margins,
                                                      node.OutputQuantization().zero_point));
  const Shape& shape = padded.shape;
  if (shape[1] % blocks.height != 0 || shape[2] % blocks.width != 0) {
    return Invalid("the blocks do not divide the padded shape ", ShapeText(shape));
  }
  const int64_t rows = shape[1] / blocks.height;
  const int64_t columns = shape[2] / blocks.width;
  const Shape split = {shape[0], rows, blocks.height, columns, blocks.width, shape[3]};
  SLUICE_ASSIGN_OR_RETURN(const Tensor moved,
                          Transpose(node.builder(), padded.Reshaped(split), {2, 4, 0, 1, 3, 5}));
  return YieldImage(node, moved, {Volume(moved.shape, 0, 3), rows, columns, shape[3]});
}

absl::Status LowerBatchToSpace(Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(node));
  const Shape& input = blocks.image.shape;
  const int64_t area = blocks.height * blocks.width;
  if (input[0] % area != 0) return Invalid("the blocks do not divide a batch of ", input[0]);
  const Shape split = {blocks.height, blocks.width, input[0] / area, input[1], input[2], input[3]};
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor moved,
      Transpose(node.builder(), blocks.image.Reshaped(split), {2, 3, 0, 4, 1, 5}));
  Shape shape = {input[0] / area, input[1] * blocks.height, input[2] * blocks.width, input[3]};
  Rearrange crop = Rearrange::Identity(moved.Reshaped(shape));
  for (size_t d = 0; d < shape.size(); ++d) {
    crop.starts[d] = blocks.margins[2 * d];
    shape[d] -= blocks.margins[2 * d] + blocks.margins[2 * d + 1];
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor cropped, node.builder().Apply(crop, moved.element, shape));
  return YieldImage(node, cropped, shape);
}

absl::Status LowerConcatenation(Node& node) {
  const auto& options = node.Options<schema::ConcatenationOptions>();
  if (options.activation() != schema::Activation::NONE) {
    return Invalid("a fused activation is not supported here, nor by TensorFlow Lite");
  }
  return EmitJoined(node, options.axis(), /*new_axis=*/false);
}

absl::Status LowerPack(Node& node) {
  return EmitJoined(node, node.Options<schema::PackOptions>().axis(), /*new_axis=*/true);
}

}  // namespace sluice::tflite
