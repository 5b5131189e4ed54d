#include "frontends/tflite/operators.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic.h"
#include "frontends/tflite/lower.h"

namespace sluice::tflite {
namespace {

using schema::Code;
using schema::Type;

constexpr int kNumbers = kInt8 | kFloat32;
constexpr int kAnything = kInt8 | kUint8 | kFloat32 | kIndices | kShapes;

constexpr OperatorSpec kSpecs[] = {
    {Code::ADD, LowerBinary, kNumbers | kShapes, 2},
    {Code::ARG_MAX, LowerReduce, kNumbers, 2},
    {Code::AVERAGE_POOL_2D, LowerPool, kNumbers},
    {Code::BATCH_TO_SPACE_ND, LowerBatchToSpace, kNumbers, 3},
    {Code::CONCATENATION, LowerConcatenation, kAnything},
    {Code::CONV_2D, LowerConv, kNumbers, 2, 0, true},
    {Code::DEPTHWISE_CONV_2D, LowerDepthwise, kNumbers, 2, 0, true},
    {Code::DEPTH_TO_SPACE, LowerDepthToSpace, kAnything},
    {Code::DEQUANTIZE, LowerDequantize, kInt8 | kUint8 | kFloat16Constants},
    {Code::EXPAND_DIMS, LowerExpandDims, kAnything, 2},
    {Code::FULLY_CONNECTED, LowerFullyConnected, kNumbers, 2, 0, true},
    {Code::GATHER, FoldGather, kShapes, 2},
    {Code::HARD_SWISH, LowerHardSwish, kNumbers},
    {Code::LEAKY_RELU, LowerLeakyRelu, kNumbers},
    {Code::LOGISTIC, LowerSigmoid, kNumbers},
    {Code::MAXIMUM, LowerBound, kNumbers, 2},
    {Code::MAX_POOL_2D, LowerPool, kNumbers},
    {Code::MEAN, LowerReduce, kNumbers, 2},
    {Code::MINIMUM, LowerBound, kNumbers, 2},
    {Code::MUL, LowerBinary, kNumbers | kShapes, 2},
    {Code::NEG, LowerNegate, kFloat32},
    {Code::PACK, LowerPack, kAnything},
    {Code::PAD, LowerPad, kNumbers | kUint8, 2},
    {Code::PADV2, LowerPad, kNumbers | kUint8, 2},
    {Code::PRELU, LowerBinary, kNumbers, 2},
    {Code::QUANTIZE, LowerQuantize, kNumbers | kUint8},
    {Code::REDUCE_MAX, LowerReduce, kNumbers, 2},
    {Code::REDUCE_PROD, FoldProduct, kShapes, 2},
    {Code::RELU, LowerRelu, kNumbers},
    {Code::RELU6, LowerRelu, kNumbers},
    {Code::RELU_0_TO_1, LowerRelu, kNumbers},
    {Code::RELU_N1_TO_1, LowerRelu, kNumbers},
    {Code::RESHAPE, LowerReshape, kAnything},
    {Code::RESIZE_BILINEAR, LowerResize, kInt8, 2},
    {Code::RESIZE_NEAREST_NEIGHBOR, LowerResize, kInt8, 2},
    {Code::SHAPE, FoldShape, kAnything},
    {Code::SLICE, LowerSlice, kAnything, 3},
    {Code::SOFTMAX, LowerSoftmax, kNumbers},
    {Code::SPACE_TO_BATCH_ND, LowerSpaceToBatch, kNumbers, 3},
    {Code::SPACE_TO_DEPTH, LowerSpaceToDepth, kAnything},
    {Code::SPLIT, LowerSplit, kAnything, 2, 1},
    {Code::SPLIT_V, LowerSplitV, kAnything, 3},
    {Code::SQUEEZE, LowerSqueeze, kAnything},
    {Code::STRIDED_SLICE, LowerStridedSlice, kAnything, 4},
    {Code::SUB, LowerBinary, kNumbers | kShapes, 2},
    {Code::TANH, LowerSigmoid, kNumbers},
    {Code::TILE, LowerTile, kAnything, 2},
    {Code::TRANSPOSE, LowerTranspose, kAnything, 2},
    {Code::TRANSPOSE_CONV, LowerTransposeConv, kNumbers, 3, 2, true},
    {Code::UNPACK, LowerUnpack, kAnything},
};

// More would only come from a damaged file.
constexpr size_t kMaxListed = 300;

constexpr char kSeeTheList[] = "docs/operators.md lists the supported operators and types";
constexpr char kQuantiseFully[] =
    "convert the model with full int8 quantisation: give the converter a representative_dataset, "
    "and set target_spec.supported_ops to [TFLITE_BUILTINS_INT8]";

int DataKindOf(Type type, bool is_constant) {
  switch (type) {
    case Type::INT8:
      return kInt8;
    case Type::UINT8:
      return kUint8;
    case Type::FLOAT32:
      return kFloat32;
    case Type::INT32:
    case Type::INT64:
      return is_constant ? kShapes : kIndices;
    case Type::FLOAT16:
      return is_constant ? kFloat16Constants : 0;
    default:
      return 0;
  }
}

// What about the operands of a known operator is not supported, or "".
std::string OperandProblem(const ModelFile& file, const schema::Operator& op,
                           const OperatorSpec& spec, const std::vector<bool>& is_constant) {
  const std::span<const int32_t> inputs = SpanOf(op.inputs());
  if (std::ssize(inputs) < spec.required_inputs || inputs[spec.main_input] < 0) return "";
  const int32_t main = inputs[spec.main_input];
  const Type type = file.TensorAt(main).type();
  if ((DataKindOf(type, is_constant[main]) & spec.data_kinds) == 0) return " on " + NameOf(type);
  for (int32_t output : SpanOf(op.outputs())) {
    const Type result = file.TensorAt(output).type();
    if (!ElementOf(result)) return " to " + NameOf(result);
  }
  if (spec.lower == LowerBound && inputs[1] >= 0 && !is_constant[main] && !is_constant[inputs[1]]) {
    return " of two computed tensors";
  }
  if (spec.has_weights && inputs[1] >= 0) {
    const Type weights = file.TensorAt(inputs[1]).type();
    if (weights != type && (weights != Type::INT4 || type != Type::INT8)) {
      return absl::StrCat(" on ", NameOf(type), " with ", NameOf(weights), " weights");
    }
  }
  return "";
}

}  // namespace

std::span<const OperatorSpec> OperatorSpecs() { return kSpecs; }

const OperatorSpec* FindSpec(Code code) {
  const auto* spec = std::ranges::find(kSpecs, code, &OperatorSpec::code);
  return spec == std::end(kSpecs) ? nullptr : spec;
}

absl::Status CheckSupport(const ModelFile& file, const Module& module) {
  std::vector<bool> is_constant(file.TensorCount());
  for (int i = 0; i < file.TensorCount(); ++i) {
    const schema::Tensor& tensor = file.TensorAt(i);
    const std::span<const int32_t> shape = SpanOf(tensor.shape());
    is_constant[i] = !file.DataOf(tensor).empty() || (shape.size() == 1 && shape[0] == 0);
  }
  std::map<std::string, std::vector<int>> uses;
  bool quantising_would_help = false;
  for (int i = 0; i < file.OperatorCount(); ++i) {
    const schema::Operator& op = file.OperatorAt(i);
    const OperatorSpec* spec = FindSpec(file.CodeOf(op));
    const std::string problem = spec ? OperandProblem(file, op, *spec, is_constant) : "";
    if (spec == nullptr || !problem.empty()) uses[file.NameOf(op) + problem].push_back(i);
    quantising_would_help |= problem.starts_with(" on ") && (spec->data_kinds & kInt8) != 0;

    const bool folds = file.CodeOf(op) == Code::SHAPE ||
                       std::ranges::all_of(SpanOf(op.inputs()), [&](int32_t input) {
                         return input < 0 || is_constant[input];
                       });
    for (int32_t output : SpanOf(op.outputs())) is_constant[output] = folds;
  }
  if (uses.empty()) return absl::OkStatus();

  std::vector<std::string> items;
  for (const auto& [name, operators] : uses) {
    if (items.size() == kMaxListed) break;
    items.push_back(absl::StrCat(
        name, " (", operators.size(),
        operators.size() == 1 ? " use: operator " : " uses, from operator ", operators[0], ")"));
  }
  absl::Status error = ErrorAt(module, {}, "unsupported operators: " + absl::StrJoin(items, ", "));
  if (quantising_would_help) error = WithNote(error, module, {}, kQuantiseFully);
  return WithNote(error, module, {}, kSeeTheList);
}

}  // namespace sluice::tflite
