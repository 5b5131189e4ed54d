#include "frontends/tflite/scope.h"

#include <algorithm>
#include <utility>

#include "core/ir/status_macros.h"
#include "frontends/graph/operators.h"
#include "frontends/tflite/node.h"
#include "frontends/tflite/operators.h"

namespace sluice::tflite {
namespace {

bool IsSignedForm(const schema::Tensor& declared, const Tensor& value) {
  return declared.type() == schema::Type::UINT8 && value.element == ElementType::kI8;
}

// A list of extents or axes may be empty, and so may an optional input.
bool MayBeEmpty(const OperatorSpec& spec, int input) {
  using enum schema::Code;
  constexpr schema::Code kTakeLists[] = {BROADCAST_TO,  FILL,       MEAN,       MIRROR_PAD, PAD,
                                         PADV2,         REDUCE_MAX, REDUCE_MIN, REVERSE_V2, SLICE,
                                         STRIDED_SLICE, SUM,        TILE,       TRANSPOSE};
  if (spec.code == CONCATENATION || spec.code == PACK) return spec.code == CONCATENATION;
  if (input >= spec.required_inputs) return spec.data_kinds != 0;
  return input != spec.main_input && std::ranges::count(kTakeLists, spec.code) > 0;
}

}  // namespace

int64_t VisitsFor(const schema::Operator& op) {
  return 1 + (std::ssize(SpanOf(op.inputs())) + std::ssize(SpanOf(op.outputs()))) / 8;
}

absl::Status Model::Visit(int64_t count) {
  visits += count;
  if (visits <= kMaxVisits) return absl::OkStatus();
  return Invalid("following the model's loops takes more than ", kMaxVisits,
                 " steps, which is the limit");
}

absl::StatusOr<Scope> Scope::Inner(int graph) const {
  if (depth_ == kMaxGraphDepth)
    return Invalid("subgraphs nest more than ", kMaxGraphDepth, " deep");
  return Scope(file_.Graph(graph), model_, depth_ + 1);
}

absl::Status Scope::About(int32_t tensor, const absl::Status& status) const {
  return status.ok() ? status : Invalid(file_.DescribeTensor(tensor), ": ", status.message());
}

absl::Status Scope::Define(int32_t index, const Tensor& value) {
  const schema::Tensor& declared = file_.TensorAt(index);
  if (HeldElementOf(declared.type()) != value.element && !IsSignedForm(declared, value)) {
    return About(index,
                 Invalid("its type, ", NameOf(declared.type()), ", does not suit the inputs"));
  }
  if (declared.is_variable() && model_.variables.IsState(Variables::KeyOf(file_, index))) {
    return About(index, Invalid("only an LSTM or an SVDF may write a variable tensor"));
  }
  if (values_.emplace(index, value).second) return absl::OkStatus();
  return About(index, Invalid("it already has a value"));
}

graph::Result Scope::ValueOf(int32_t index) {
  if (const auto defined = values_.find(index); defined != values_.end()) return defined->second;
  const schema::Tensor& declared = file_.TensorAt(index);
  if (const auto loaded = model_.constants.find(&declared); loaded != model_.constants.end()) {
    return loaded->second;
  }
  graph::Result value = declared.is_variable()
                            ? model_.variables.Read(Variables::KeyOf(file_, index), declared)
                            : LoadConstant(file_, declared, model_.builder);
  SLUICE_RETURN_IF_ERROR(About(index, value.status()));
  if (!declared.is_variable()) model_.constants.emplace(&declared, *value);
  return value;
}

graph::Result Scope::StoredValueOf(int32_t index) {
  SLUICE_ASSIGN_OR_RETURN(Tensor value, ValueOf(index));
  if (!IsSignedForm(file_.TensorAt(index), value)) return value;
  return graph::FlipSign(model_.builder, value);
}

absl::StatusOr<std::vector<std::optional<Tensor>>> Scope::ReadInputs(const OperatorSpec& spec,
                                                                     const schema::Operator& op) {
  std::vector<std::optional<Tensor>> inputs;
  for (const int32_t index : SpanOf(op.inputs())) {
    const bool may_be_weights = spec.MayBeWeights(inputs.size());
    std::optional<Tensor>& input = inputs.emplace_back();
    if (index < 0) continue;
    SLUICE_ASSIGN_OR_RETURN(input,
                            spec.role == Role::kPasses ? StoredValueOf(index) : ValueOf(index));
    if (may_be_weights && input->IsConstant()) continue;
    SLUICE_RETURN_IF_ERROR(
        About(index, CheckQuantization(file_.TensorAt(index), spec.NeedsScales())));
  }
  for (int i = 0; i < spec.required_inputs; ++i) {
    if (i >= std::ssize(inputs) || !inputs[i]) return Invalid("input ", i, " is missing");
  }
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] && inputs[i]->Elements() == 0 && !MayBeEmpty(spec, i)) {
      return Invalid("input ", i, " is empty");
    }
  }
  return inputs;
}

absl::Status Scope::LowerAs(const OperatorSpec& spec, const schema::Operator& op) {
  if (depth_ > 0) SLUICE_RETURN_IF_ERROR(model_.Visit(VisitsFor(op)));
  const std::span<const int32_t> outputs = SpanOf(op.outputs());
  if (outputs.empty() && spec.data_kinds != 0) return Invalid("it has no output");
  SLUICE_ASSIGN_OR_RETURN(auto inputs, ReadInputs(spec, op));
  for (const int32_t output : outputs) {
    if (spec.code == schema::Code::DENSIFY) break;  // Its output is weights.
    SLUICE_RETURN_IF_ERROR(
        About(output, CheckQuantization(file_.TensorAt(output), spec.NeedsScales())));
  }
  const auto declared = [&](size_t i) -> const schema::Tensor& {
    return file_.TensorAt(op.inputs()->Get(i));
  };
  bool is_signed = spec.role == Role::kComputes || spec.role == Role::kCompares;
  for (size_t i = 0; i < inputs.size(); ++i)
    is_signed |= inputs[i] && IsSignedForm(declared(i), *inputs[i]);
  for (size_t i = 0; is_signed && i < inputs.size(); ++i) {
    if (!inputs[i] || declared(i).type() != schema::Type::UINT8 || inputs[i]->Elements() == 0 ||
        IsSignedForm(declared(i), *inputs[i])) {
      continue;
    }
    SLUICE_ASSIGN_OR_RETURN(inputs[i], graph::FlipSign(model_.builder, *inputs[i]));
  }

  Node node(*this, op, inputs, is_signed);
  SLUICE_RETURN_IF_ERROR(spec.lower(node));
  if (node.results().size() != outputs.size()) {
    return Invalid("it has ", outputs.size(), " outputs; expected ", node.results().size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(Define(outputs[i], node.results()[i]));
    model_.builder.Name(node.results()[i], NameOf(file_.TensorAt(outputs[i])));
  }
  return absl::OkStatus();
}

absl::Status Scope::Lower(const schema::Operator& op) {
  const absl::Status status = LowerAs(*FindSpec(file_.CodeOf(op)), op);
  return status.ok() ? status : Invalid(file_.NameOf(op), ": ", status.message());
}

absl::Status Scope::LowerInner(int op) {
  const absl::Status status = Lower(file_.OperatorAt(op));
  return status.ok() ? status : Invalid(file_.DescribeOperator(op), ": ", status.message());
}

absl::StatusOr<std::vector<Tensor>> Scope::Run(std::span<const Tensor> inputs) {
  if (inputs.size() != file_.Inputs().size()) {
    return Invalid("its subgraph has ", file_.Inputs().size(), " inputs, not ", inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    SLUICE_RETURN_IF_ERROR(Define(file_.Inputs()[i], inputs[i]));
  for (int op = 0; op < file_.OperatorCount(); ++op) SLUICE_RETURN_IF_ERROR(LowerInner(op));
  std::vector<Tensor> outputs;
  for (const int32_t output : file_.Outputs()) {
    SLUICE_ASSIGN_OR_RETURN(outputs.emplace_back(), StoredValueOf(output));
  }
  return outputs;
}

}  // namespace sluice::tflite
