#include "frontends/tflite/import.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"
#include "frontends/files/exposed.h"
#include "frontends/graph/builder.h"
#include "frontends/tflite/encoding.h"
#include "frontends/tflite/model_file.h"
#include "frontends/tflite/operators.h"
#include "frontends/tflite/scope.h"

namespace sluice {
namespace tflite {
namespace {

Attributes ParamAttributes(const schema::Tensor& declared, std::string signature_name) {
  Attributes attributes;
  if (std::string name = NameOf(declared); !name.empty()) {
    attributes.Set(attr::kName, std::move(name));
  }
  if (graph::IsQuantised(*ElementOf(declared.type())) && !ScalesOf(declared).empty()) {
    attributes.Set(attr::kScale, double{ScalesOf(declared)[0]});
    attributes.Set(attr::kZeroPoint, ZeroPointOf(declared));
  }
  if (!signature_name.empty()) attributes.Set(attr::kSignatureName, std::move(signature_name));
  return attributes;
}

// The first graph, whose inputs and outputs are the program's.
class Importer {
 public:
  Importer(const ModelFile& file, const Module& module, Model& model)
      : file_(file), module_(module), model_(model), scope_(file, model) {}

  absl::Status Run(std::span<const std::string> requests) {
    for (const int32_t input : file_.Inputs()) SLUICE_RETURN_IF_ERROR(Locate({}, AddInput(input)));
    for (int i = 0; i < file_.OperatorCount(); ++i) {
      const schema::Operator& op = file_.OperatorAt(i);
      // An operator has no name of its own, so it goes by its result's.
      const std::span<const int32_t> results = SpanOf(op.outputs());
      model_.builder.BeginLayer(absl::StrCat(i, " ", file_.NameOf(op)),
                                results.empty() ? "" : NameOf(file_.TensorAt(results[0])));
      model_.location = {.model_operator = i};
      SLUICE_RETURN_IF_ERROR(Locate(model_.location, scope_.Lower(op)));
    }
    std::vector<int32_t> indices(file_.Outputs().begin(), file_.Outputs().end());
    const auto exposed = files::ChooseExposed(requests, InnerTensors());
    SLUICE_RETURN_IF_ERROR(Locate({}, exposed.status()));
    for (const files::Exposed& each : *exposed)
      indices.push_back(static_cast<int32_t>(each.tensor.index));
    std::vector<Tensor> outputs;
    for (const int32_t output : indices) {
      const graph::Result value = scope_.StoredValueOf(output);
      SLUICE_RETURN_IF_ERROR(Locate({}, value.status()));
      outputs.push_back(*value);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const int32_t output = indices[i];
      SLUICE_RETURN_IF_ERROR(Locate({}, scope_.About(output, AddOutput(output, outputs[i]))));
    }
    SLUICE_RETURN_IF_ERROR(Locate({}, model_.variables.KeepStates()));
    model_.builder.Finish();
    return absl::OkStatus();
  }

 private:
  absl::Status Locate(Location location, const absl::Status& status) const {
    return status.ok() ? status : ErrorAt(module_, location, status.message());
  }

  // Once the operators are lowered. A variable's handle has no value.
  std::vector<files::InnerTensor> InnerTensors() {
    const std::set<int32_t> outputs(file_.Outputs().begin(), file_.Outputs().end());
    std::vector<files::InnerTensor> tensors;
    for (int layer = 0; layer < file_.OperatorCount(); ++layer) {
      for (const int32_t index : SpanOf(file_.OperatorAt(layer).outputs())) {
        if (!scope_.IsDefined(index)) continue;
        const schema::Tensor& declared = file_.TensorAt(index);
        const graph::Result value = scope_.ValueOf(index);
        tensors.push_back({NameOf(declared), layer, index, outputs.contains(index),
                           value.ok() && !value->IsConstant() && value->Elements() > 0 &&
                               ElementOf(declared.type())});
      }
    }
    return tensors;
  }

  absl::StatusOr<Shape> InputShape(int32_t index) const {
    const schema::Tensor& declared = file_.TensorAt(index);
    if (!ElementOf(declared.type()))
      return Invalid("an input cannot be of type ", NameOf(declared.type()));
    if (scope_.IsDefined(index)) return Invalid("it is listed twice as an input");
    SLUICE_RETURN_IF_ERROR(CheckQuantization(declared, /*is_required=*/false));
    SLUICE_ASSIGN_OR_RETURN(Shape shape, DeclaredShape(declared));
    const std::span<const int32_t> signature = SpanOf(declared.shape_signature());
    for (size_t d = 1; d < std::min(signature.size(), shape.size()); ++d) {
      if (signature[d] < 0 && shape[d] == 1) {
        return Invalid("dimension ", d, " is dynamic; convert the model with a fixed input shape");
      }
    }
    return shape;
  }

  absl::Status AddInput(int32_t index) {
    const absl::StatusOr<Shape> shape = InputShape(index);
    SLUICE_RETURN_IF_ERROR(scope_.About(index, shape.status()));
    const schema::Tensor& declared = file_.TensorAt(index);
    return scope_.Define(
        index, model_.builder.AddInput(
                   TypeOf(declared).element, *shape,
                   ParamAttributes(declared, file_.SignatureNameOf(index, /*is_output=*/false))));
  }

  absl::Status AddOutput(int32_t index, const Tensor& value) {
    const schema::Tensor& declared = file_.TensorAt(index);
    if (!ElementOf(declared.type())) {
      return Invalid("an output cannot be of type ", NameOf(declared.type()));
    }
    SLUICE_RETURN_IF_ERROR(CheckQuantization(declared, /*is_required=*/false));
    return model_.builder.AddOutput(
        value, ParamAttributes(declared, file_.SignatureNameOf(index, /*is_output=*/true)));
  }

  const ModelFile& file_;
  const Module& module_;
  Model& model_;
  Scope scope_;
};

}  // namespace
}  // namespace tflite

absl::StatusOr<Module> ImportTflite(std::string_view file, std::string_view source,
                                    std::string_view pool, std::vector<Remark>* warnings,
                                    std::span<const Extern> custom_operators,
                                    std::span<const std::string> exposed) {
  std::string aligned;
  if (reinterpret_cast<uintptr_t>(file.data()) % alignof(int64_t) != 0) file = aligned = file;
  Module module{.source = std::string(source), .function = {.name = "main"}};
  const absl::StatusOr<tflite::ModelFile> opened = tflite::ModelFile::Open(file);
  if (!opened.ok()) return ErrorAt(module, {}, opened.status().message());
  SLUICE_RETURN_IF_ERROR(tflite::CheckEncodings(*opened, module));
  SLUICE_RETURN_IF_ERROR(tflite::CheckSupport(*opened, module, custom_operators));
  graph::Builder builder(module, pool, std::ssize(file), graph::Rounding::kTwice);
  tflite::Model model = {builder, custom_operators, {*opened, builder}};
  SLUICE_RETURN_IF_ERROR(tflite::Importer(*opened, module, model).Run(exposed));
  if (const std::optional<Remark> warning = tflite::FindFailedCalibration(*opened)) {
    model.warnings.push_back(*warning);
  }
  if (warnings != nullptr)
    warnings->insert(warnings->end(), model.warnings.begin(), model.warnings.end());
  return module;
}

}  // namespace sluice
