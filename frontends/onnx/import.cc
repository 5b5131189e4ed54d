#include "frontends/onnx/import.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"
#include "frontends/files/exposed.h"
#include "frontends/files/names.h"
#include "frontends/graph/operators.h"
#include "frontends/onnx/inputs.h"
#include "frontends/onnx/lower.h"
#include "frontends/onnx/scope.h"

namespace sluice {
namespace onnx {
namespace {

using files::Abridged;

// Of a tensor that the caller holds.
absl::StatusOr<ElementType> CallerElementOf(int32_t type) {
  if (type == schema::UINT8) return ElementType::kU8;
  const std::optional<ElementType> element = StoredElementOf(type);
  if (element && type != schema::UINT16) return *element;
  return Invalid("its type, ", TypeName(type), ", is not supported at a model's ends");
}

// In a quantised graph, the activations are its integers. A float between two of them is no
// kernel's result, and as an output it would make its layer compute in float.
std::vector<files::InnerTensor> InnerTensors(const Wiring& wiring) {
  const auto gives_integers = [](const schema::Node* node) {
    return node->op() == "QuantizeLinear" || node->op() == "QGemm" ||
           node->op().starts_with("QLinear");
  };
  const bool is_quantised = std::ranges::any_of(wiring.nodes(), gives_integers);
  std::vector<files::InnerTensor> tensors;
  int64_t layer = 0;
  for (const schema::Node* node : wiring.nodes()) {
    for (const std::string& name : node->outputs()) {
      if (name.empty()) continue;
      tensors.push_back({.name = name,
                         .layer = layer,
                         .is_output = wiring.IsOutput(name),
                         .is_activation = !wiring.ReadersOf(name).empty() &&
                                          (!is_quantised || gives_integers(node))});
    }
    ++layer;
  }
  return tensors;
}

// The QuantizeLinear that an operator on integers ends with. Any other node is itself.
schema::Node FinalQuantization(const schema::Node& node) {
  // Where the result's scale is among the inputs. Its zero point follows.
  static const auto* const kScales = new std::map<std::string, int>{{"QGemm", 7},
                                                                    {"QLinearAdd", 6},
                                                                    {"QLinearAveragePool", 3},
                                                                    {"QLinearConcat", 0},
                                                                    {"QLinearConv", 6},
                                                                    {"QLinearGlobalAveragePool", 3},
                                                                    {"QLinearLeakyRelu", 3},
                                                                    {"QLinearMatMul", 6},
                                                                    {"QLinearMul", 6},
                                                                    {"QLinearSigmoid", 3},
                                                                    {"QLinearSoftmax", 3},
                                                                    {"QLinearWhere", 7}};
  const auto scale = kScales->find(node.op());
  if (scale == kScales->end() || node.inputs_size() < scale->second + 2) return node;
  schema::Node quantize;
  quantize.set_op("QuantizeLinear");
  for (const int i : {0, scale->second, scale->second + 1}) quantize.add_inputs(node.inputs(i));
  return quantize;
}

// The first graph, whose inputs and outputs are the program's.
class Importer {
 public:
  Importer(Model& model, const Wiring& wiring, const Module& module)
      : graph_(model.file.model().graph()),
        builder_(model.builder),
        module_(module),
        scope_(model, graph_, wiring) {}

  absl::Status Run(const std::vector<Input>& inputs, std::span<const files::Exposed> exposed) {
    for (const Input& input : inputs)
      SLUICE_RETURN_IF_ERROR(About("input", *input.declared, AddInput(input)));
    int32_t index = 0;
    for (const schema::Node* node : scope_.wiring().nodes()) {
      builder_.BeginLayer(absl::StrCat(index, " ", Abridged(node->op())), Abridged(NameOf(*node)));
      const absl::Status status = Lower(*node);
      if (!status.ok()) return ErrorAt(module_, {.model_operator = index}, status.message());
      ++index;
    }
    for (const schema::Declaration& output : graph_.outputs()) {
      SLUICE_RETURN_IF_ERROR(About("output", output, AddOutput(output)));
    }
    for (const auto& [tensor, is_optional] : exposed) {
      const Result found = scope_.Find(tensor.name);
      const bool suits =
          found.ok() && !found->stored.IsConstant() && CallerElementOf(found->type).ok();
      if (is_optional && !suits) continue;
      schema::Declaration output;
      output.set_name(tensor.name);
      SLUICE_RETURN_IF_ERROR(About("exposed tensor", output, AddOutput(output)));
    }
    builder_.Finish();
    return absl::OkStatus();
  }

 private:
  absl::Status About(const char* role, const schema::Declaration& declared,
                     const absl::Status& status) const {
    if (status.ok()) return status;
    return ErrorAt(
        module_, {},
        absl::StrCat("the ", role, " ", files::Quote(declared.name()), ": ", status.message()));
  }

  // The header gives the scale of integers that `node` quantises or dequantises.
  Attributes ParamAttributes(const std::string& name, int32_t type, const schema::Node* node,
                             Lowering lowering) {
    Attributes attributes;
    if (!name.empty()) attributes.Set(attr::kName, Abridged(name));
    const OperatorSpec* spec = node == nullptr ? nullptr : FindSpec(*node);
    if (spec == nullptr || spec->lower != lowering || node->inputs_size() < 3) return attributes;
    if (const std::optional<graph::Type> quantised = QuantizedTypeOf(scope_, *node)) {
      attributes.Set(attr::kScale, double{quantised->quantization.scale});
      attributes.Set(attr::kZeroPoint, int64_t{quantised->quantization.zero_point} +
                                           UnsignedOffset(static_cast<DataType>(type)));
    }
    return attributes;
  }

  absl::Status AddInput(const Input& input) {
    const std::string& name = input.declared->name();
    if (!input.declared->type().has_tensor()) return Invalid("it is not a tensor");
    const int32_t type = input.declared->type().tensor().type();
    SLUICE_ASSIGN_OR_RETURN(const ElementType element, CallerElementOf(type));
    SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(element, input.shape));
    Tensor tensor =
        builder_.AddInput(element, input.shape,
                          ParamAttributes(name, type, scope_.SoleReaderOf(name), LowerDequantize));
    if (type == schema::UINT8) {
      SLUICE_ASSIGN_OR_RETURN(tensor, graph::FlipSign(builder_, tensor));
    }
    return scope_.Define(name, Operand::Of(static_cast<DataType>(type), tensor));
  }

  // An output takes the caller's form in the layer that makes it.
  absl::Status Lower(const schema::Node& node) {
    const ValueId first_new = std::ssize(module_.function.values);
    SLUICE_RETURN_IF_ERROR(scope_.Lower(node));
    for (const std::string& name : node.outputs()) {
      const Result result = scope_.Find(name);
      if (!result.ok()) continue;
      if (result->stored.buffer >= first_new) builder_.Name(result->stored, Abridged(name));
      if (scope_.wiring().IsOutput(name)) SLUICE_RETURN_IF_ERROR(ForCaller(*result).status());
    }
    return absl::OkStatus();
  }

  // In the model's order, and dequantised. Bytes are the cheaper to move, so that comes first.
  Result ForCaller(const Operand& operand) {
    SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(operand.stored.element, operand.stored.shape));
    SLUICE_ASSIGN_OR_RETURN(const Operand ordered, scope_.model().layouts.InModelOrder(operand));
    return ordered.type == schema::FLOAT32 ? scope_.model().reals.AsFloats(ordered) : ordered;
  }

  absl::Status AddOutput(const schema::Declaration& declared) {
    SLUICE_ASSIGN_OR_RETURN(const Operand found, scope_.Find(declared.name()));
    const int32_t type =
        declared.type().has_tensor() ? declared.type().tensor().type() : found.type;
    SLUICE_RETURN_IF_ERROR(CallerElementOf(type).status());
    if (type != found.type)
      return Invalid("it is declared as ", TypeName(type), ", but is ", TypeName(found.type));
    SLUICE_ASSIGN_OR_RETURN(Operand output, ForCaller(found));
    if (type == schema::UINT8) {
      SLUICE_ASSIGN_OR_RETURN(output.stored, graph::FlipSign(builder_, output.stored));
    }
    const schema::Node* maker = scope_.wiring().MakerOf(declared.name());
    const schema::Node last = maker == nullptr ? schema::Node() : FinalQuantization(*maker);
    return builder_.AddOutput(output.stored,
                              ParamAttributes(declared.name(), type, &last, LowerQuantize));
  }

  const schema::Graph& graph_;
  graph::Builder& builder_;
  const Module& module_;
  Scope scope_;
};

}  // namespace
}  // namespace onnx

absl::StatusOr<Module> ImportOnnx(std::string_view file, const std::string& path,
                                  std::string_view pool, const InputShapes& shapes,
                                  std::span<const std::string> exposed) {
  Module module{.source = path, .function = {.name = "main"}};
  const absl::StatusOr<onnx::ModelFile> opened = onnx::ModelFile::Open(file, path);
  if (!opened.ok()) return ErrorAt(module, {}, opened.status().message());
  const onnx::schema::Graph& graph = opened->model().graph();
  SLUICE_RETURN_IF_ERROR(onnx::CheckSupport(opened->model(), module));
  const absl::StatusOr<std::vector<onnx::Input>> inputs = onnx::InputsOf(graph, shapes);
  if (!inputs.ok()) return ErrorAt(module, {}, inputs.status().message());
  SLUICE_ASSIGN_OR_RETURN(onnx::Wiring wiring, onnx::Wiring::Of(graph));
  const auto chosen = files::ChooseExposed(exposed, onnx::InnerTensors(wiring));
  if (!chosen.ok()) return ErrorAt(module, {}, chosen.status().message());
  if (!chosen->empty()) {
    std::vector<std::string_view> names;
    for (const files::Exposed& each : *chosen) names.push_back(each.tensor.name);
    SLUICE_ASSIGN_OR_RETURN(wiring, onnx::Wiring::Of(graph, names));
  }
  graph::Builder builder(module, pool, opened->bytes(), graph::Rounding::kOnce);
  onnx::Model model = {*opened, builder};
  SLUICE_RETURN_IF_ERROR(onnx::Importer(model, wiring, module).Run(*inputs, *chosen));
  return module;
}

}  // namespace sluice
