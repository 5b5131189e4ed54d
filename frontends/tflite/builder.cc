#include "frontends/tflite/builder.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "core/tensor/codec.h"
#include "core/tensor/validate.h"
#include "frontends/tflite/evaluate.h"

namespace sluice::tflite {
namespace {

// Each step becomes an op, its output and a few constants.
constexpr int64_t kMaxSteps = kMaxOps / 8;

// A buffer has at least one dimension.
Shape BufferShape(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

}  // namespace

Tensor Builder::NewBuffer(std::string hint, ElementType element, Shape shape) {
  const ValueId buffer = module_.function.AddBuffer(
      std::move(hint), {.array = StaticArray(element, BufferShape(shape))});
  return {.buffer = buffer, .element = element, .shape = std::move(shape)};
}

void Builder::AddParam(const Tensor& tensor, Mode mode, Attributes attributes) {
  Function& function = module_.function;
  function.values[tensor.buffer].name = mode == Mode::kIn ? "input" : "output";
  function.TypeOf(tensor.buffer).pool = pool_;
  function.params.push_back({tensor.buffer, mode, std::move(attributes)});
}

Tensor Builder::AddInput(ElementType element, Shape shape, Attributes attributes) {
  Tensor tensor = NewBuffer("", element, std::move(shape));
  AddParam(tensor, Mode::kIn, std::move(attributes));
  return tensor;
}

absl::Status Builder::AddOutput(const Tensor& tensor, Attributes attributes) {
  layer_ = -1;
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(tensor.element, tensor.shape));
  if (!tensor.IsConstant() && !IsParam(tensor.buffer)) {
    AddParam(tensor, Mode::kOut, std::move(attributes));
    return absl::OkStatus();
  }
  auto copy = tensor::Rearrange::Identity(tensor.Reshaped(BufferShape(tensor.shape)));
  copy.output = NewBuffer("", tensor.element, copy.input.shape);
  AddParam(copy.output, Mode::kOut, std::move(attributes));
  return Append(std::move(copy));
}

void Builder::BeginLayer(std::string name) {
  layer_ = static_cast<int32_t>(module_.layers.size());
  module_.layers.push_back({.name = std::move(name)});
}

absl::StatusOr<Tensor> Builder::Apply(tensor::Operator op, ElementType element, Shape shape) {
  Tensor& output = tensor::OutputOf(op) = {.element = element, .shape = shape};
  SLUICE_RETURN_IF_ERROR(tensor::Validate(op));
  if (CanEvaluate(op) && std::ranges::all_of(tensor::InputsOf(op), &Tensor::IsConstant)) {
    SLUICE_RETURN_IF_ERROR(Reserve(output.Bytes()));
    return Constant(element, std::move(shape), Evaluate(op));
  }
  Tensor result = output = NewBuffer(absl::StrCat("t", layer_), element, std::move(shape));
  SLUICE_RETURN_IF_ERROR(Append(std::move(op)));
  return result;
}

absl::StatusOr<Tensor> Builder::Reshape(const Tensor& tensor, Shape shape) {
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(tensor.element, shape));
  if (tensor.IsConstant()) return tensor.Reshaped(std::move(shape));
  const Shape stored = BufferShape(shape);
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor copy,
      Apply(tensor::Rearrange::Identity(tensor.Reshaped(stored)), tensor.element, stored));
  return copy.Reshaped(std::move(shape));
}

absl::Status Builder::Append(tensor::Operator op) {
  if (std::ssize(steps_) == kMaxSteps) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model needs more than ", kMaxSteps, " kernel calls, which is the limit"));
  }
  for (const Tensor* input : tensor::InputsOf(op)) {
    const ConstantKey key(input->data.data(), input->data.size(), input->element);
    if (input->IsConstant() && constants_.emplace(key, -1).second) {
      SLUICE_RETURN_IF_ERROR(Reserve(input->Bytes()));
    }
  }
  steps_.push_back({std::move(op), layer_});
  return absl::OkStatus();
}

void Builder::Name(const Tensor& tensor, std::string name) {
  if (tensor.IsConstant()) return;
  module_.function.TypeOf(tensor.buffer).array =
      StaticArray(tensor.element, BufferShape(tensor.shape));
  if (!name.empty()) names_[tensor.buffer] = std::move(name);
}

absl::Status Builder::Reserve(int64_t bytes) {
  if (bytes > budget_ - reserved_) {
    return absl::InvalidArgumentError(absl::StrCat("the model's constants expand to more than ",
                                                   budget_ >> 20,
                                                   " MiB, the limit for a file of its size"));
  }
  reserved_ += bytes;
  return absl::OkStatus();
}

Tensor Builder::Constant(ElementType element, Shape shape, std::string bytes) {
  return {.element = element,
          .shape = std::move(shape),
          .data = storage_.emplace_back(std::move(bytes))};
}

void Builder::Finish() {
  std::vector<Op>& ops = module_.function.body.ops;
  for (Step& step : steps_) {
    tensor::Emitter emitter(module_, ops, {.model_operator = step.layer},
                            step.layer < 0 ? std::nullopt : std::optional<int64_t>(step.layer));
    for (Tensor* input : tensor::InputsOf(step.op)) {
      if (!input->IsConstant()) continue;
      ValueId& buffer = constants_[{input->data.data(), input->data.size(), input->element}];
      if (buffer < 0) {
        buffer = emitter
                     .Constant(absl::StrCat("c", module_.blobs.size()), input->element,
                               input->shape, std::string(input->data))
                     .buffer;
      }
      input->buffer = buffer;
    }
    if (const ValueId output = tensor::OutputOf(step.op).buffer; !IsParam(output)) {
      ops.push_back(MakeAlloc(output, emitter.location()));
      if (const auto name = names_.find(output); name != names_.end()) {
        ops.back().attributes.Set(attr::kName, std::move(name->second));
      }
    }
    emitter.Emit(step.op);
  }
}

}  // namespace sluice::tflite
