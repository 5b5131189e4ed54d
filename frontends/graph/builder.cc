#include "frontends/graph/builder.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "core/tensor/codec.h"
#include "core/tensor/validate.h"
#include "frontends/graph/evaluate.h"

namespace sluice::graph {
namespace {

// Each instruction becomes an op, its output and a few constants.
constexpr int64_t kMaxInstructions = kMaxOps / 8;
constexpr size_t kMaxLoopDepth = 8;

// A buffer has at least one dimension.
Shape BufferShape(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

// The constant's bytes, or those of one element if all are alike.
std::vector<int64_t> RepeatingBytes(const Tensor& constant) {
  std::string_view bytes = constant.data;
  const size_t each = ElementBytes(constant.element);
  if (bytes.substr(each) == bytes.substr(0, bytes.size() - each)) bytes = bytes.substr(0, each);
  std::vector<int64_t> values;
  for (const unsigned char byte : bytes) values.push_back(byte);
  return values;
}

// A formula has 32 bits. The ends of int64 stand for "no bound", and still do once they saturate.
absl::Status CheckNarrow(const Tensor& input) {
  for (size_t at = 0; input.element == ElementType::kI64 && at < input.data.size();
       at += sizeof(int64_t)) {
    int64_t value = 0;
    std::memcpy(&value, &input.data[at], sizeof value);
    if (std::in_range<int32_t>(value) || value == INT64_MIN || value == INT64_MAX) continue;
    return Invalid("arithmetic on int64 has 32 bits, which do not hold ", value);
  }
  return absl::OkStatus();
}

}  // namespace

Builder::Builder(Module& module, std::string_view pool, int64_t file_bytes, Rounding rounding)
    : module_(module),
      pool_(pool),
      budget_(std::min((int64_t{16} << 20) + 64 * file_bytes, 2 * kMaxBufferBytes)),
      rounding_(rounding) {}

Tensor Builder::NewBuffer(std::string hint, ElementType element, Shape shape) {
  const ValueId buffer = module_.function.AddBuffer(
      std::move(hint), {.array = StaticArray(element, BufferShape(shape))});
  return {.buffer = buffer, .element = element, .shape = std::move(shape)};
}

Result Builder::NewTensor(ElementType element, Shape shape) {
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(element, shape));
  return NewBuffer(absl::StrCat("t", layer_), element, std::move(shape));
}

bool Builder::IsParam(const Tensor& tensor) const {
  return !tensor.IsConstant() && !module_.function.TypeOf(tensor.buffer).pool.empty();
}

void Builder::AddParam(const Tensor& tensor, Mode mode, Attributes attributes) {
  sluice::Function& function = module_.function;
  function.values[tensor.buffer].name = mode == Mode::kIn    ? "input"
                                        : mode == Mode::kOut ? "output"
                                                             : "state";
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
  if (!tensor.IsConstant() && !IsParam(tensor) && !used_in_loops_.contains(tensor.buffer)) {
    Name(tensor, "");
    AddParam(tensor, Mode::kOut, std::move(attributes));
    return absl::OkStatus();
  }
  auto copy = tensor::Rearrange::Identity(tensor.Reshaped(BufferShape(tensor.shape)));
  copy.output = NewBuffer("", tensor.element, copy.input.shape);
  AddParam(copy.output, Mode::kOut, std::move(attributes));
  return Append(std::move(copy));
}

Result Builder::AddState(const Tensor& initial, std::string name) {
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(initial.element, initial.shape));
  SLUICE_RETURN_IF_ERROR(Reserve(initial.Bytes()));
  Tensor state = NewBuffer("", initial.element, initial.shape);
  Attributes attributes;
  if (!name.empty()) attributes.Set(attr::kName, std::move(name));
  attributes.Set(attr::kState, RepeatingBytes(initial));
  AddParam(state, Mode::kInOut, std::move(attributes));
  return state;
}

absl::Status Builder::KeepState(const Tensor& state, const Tensor& value) {
  if (value.buffer == state.buffer) return absl::OkStatus();
  Tensor next = value;
  // Another state may change before this one does.
  if (value.IsConstant() || IsParam(value)) {
    SLUICE_ASSIGN_OR_RETURN(next, NewTensor(state.element, BufferShape(state.shape)));
    SLUICE_RETURN_IF_ERROR(Append(Instruction::Copy{value.Reshaped(next.shape), next}));
  }
  next_states_[state.buffer] = next.buffer;
  return absl::OkStatus();
}

void Builder::BeginLayer(std::string name, std::string own_name) {
  layer_ = static_cast<int32_t>(module_.layers.size());
  module_.layers.push_back({.name = std::move(name)});
  layer_names_.push_back(std::move(own_name));
}

void Builder::CountMacs(int64_t macs) {
  constexpr double kMost = 0x1p60;
  auto total = static_cast<double>(macs);
  for (const int64_t trips : open_loops_) total *= static_cast<double>(trips);
  int64_t& count = module_.layers.back().macs;
  count += static_cast<int64_t>(std::min(total, kMost - static_cast<double>(count)));
}

Result Builder::Apply(tensor::AnyOperator op, ElementType element, Shape shape) {
  Tensor& output = tensor::OutputOf(op) = {.element = element, .shape = shape};
  SLUICE_RETURN_IF_ERROR(tensor::Validate(op));
  if (std::ranges::all_of(tensor::InputsOf(op), &Tensor::IsConstant) &&
      (MustEvaluate(op) || (MayEvaluate(op) && BytesToEvaluate(op) < (budget_ - reserved_) / 4))) {
    SLUICE_RETURN_IF_ERROR(Reserve(BytesToEvaluate(op)));
    return Constant(element, std::move(shape), graph::Evaluate(op));
  }
  Tensor result = output = NewBuffer(absl::StrCat("t", layer_), element, std::move(shape));
  SLUICE_RETURN_IF_ERROR(Append(std::move(op)));
  return result;
}

Result Builder::Compute(const std::vector<Tensor>& inputs, ElementType element, Function function) {
  return Compute(inputs, element, {}, function);
}

Result Builder::Compute(const std::vector<Tensor>& inputs, ElementType element, Along along,
                        Function function) {
  Shape shape;
  for (const Tensor& input : inputs) {
    SLUICE_ASSIGN_OR_RETURN(shape, BroadcastShape(shape, input.shape));
    if (input.element != ElementType::kI64) continue;
    SLUICE_RETURN_IF_ERROR(Reserve(std::ssize(input.data)));
    SLUICE_RETURN_IF_ERROR(CheckNarrow(input));
  }
  if (along.reduces) shape[along.axis] = 1;
  const Shape stored = BufferShape(shape);
  tensor::FormulaWriter writer;
  std::vector<Int> elements;
  for (const Tensor& input : inputs)
    elements.push_back(writer.Read(WithRank(input, stored.size())));
  const Int value = function(elements);
  if (value.IsNumber()) return Filled(element, std::move(shape), value.value);
  SLUICE_ASSIGN_OR_RETURN(const Tensor result,
                          Apply(writer.Finish(value, along.axis), element, stored));
  return result.Reshaped(std::move(shape));
}

Result Builder::Reshape(const Tensor& tensor, Shape shape) {
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(tensor.element, shape));
  if (tensor.IsConstant()) return tensor.Reshaped(std::move(shape));
  const Shape stored = BufferShape(shape);
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor copy,
      Apply(tensor::Rearrange::Identity(tensor.Reshaped(stored)), tensor.element, stored));
  return copy.Reshaped(std::move(shape));
}

absl::Status Builder::Append(Instruction::Action action) {
  if (std::ssize(instructions_) == kMaxInstructions) {
    return Invalid("the model needs more than ", kMaxInstructions,
                   " kernel calls, which is the limit");
  }
  if (const auto* loop = std::get_if<Instruction::BeginLoop>(&action)) {
    if (open_loops_.size() == kMaxLoopDepth) return Invalid("loops nest too deeply");
    open_loops_.push_back(loop->trips);
  }
  if (std::holds_alternative<Instruction::EndLoop>(action)) open_loops_.pop_back();
  Instruction& instruction = instructions_.emplace_back(Instruction{std::move(action), layer_});
  for (const Tensor* tensor : instruction.Tensors()) {
    if (tensor->IsConstant() && used_constants_.insert(KeyOf(*tensor)).second) {
      SLUICE_RETURN_IF_ERROR(Reserve(tensor->Bytes()));
    }
    if (InLoop() && !std::holds_alternative<Instruction::Copy>(instruction.action)) {
      used_in_loops_.insert(tensor->buffer);
    }
  }
  return absl::OkStatus();
}

absl::Status Builder::Attempt(absl::FunctionRef<absl::Status()> build) {
  const size_t instructions = instructions_.size();
  const size_t loops = open_loops_.size();
  const int64_t macs = module_.layers.back().macs;
  absl::Status status = build();
  if (status.ok()) return status;
  instructions_.resize(instructions);
  open_loops_.resize(loops);
  module_.layers.back().macs = macs;
  return status;
}

void Builder::Name(const Tensor& tensor, std::string name) {
  if (tensor.IsConstant() || tensor.Elements() == 0 || IsParam(tensor)) return;
  module_.function.TypeOf(tensor.buffer).array =
      StaticArray(tensor.element, BufferShape(tensor.shape));
  if (!name.empty()) names_[tensor.buffer] = std::move(name);
}

absl::Status Builder::Reserve(int64_t bytes) {
  if (bytes > budget_ - reserved_) {
    return Invalid("the model's constants expand to more than ", budget_ >> 20,
                   " MiB, the limit for a file of its size");
  }
  reserved_ += bytes;
  return absl::OkStatus();
}

Tensor Builder::Constant(ElementType element, Shape shape, std::string bytes) {
  return {.element = element,
          .shape = std::move(shape),
          .data = storage_.emplace_back(std::move(bytes))};
}

Result Builder::Filled(ElementType element, Shape shape, int32_t value) {
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(element, shape));
  const int64_t count = tensor::Product(shape);
  SLUICE_RETURN_IF_ERROR(Reserve(count * ElementBytes(element)));
  const int64_t wide = value;
  std::string bytes;
  for (int64_t i = 0; i < count; ++i) {
    bytes.append(reinterpret_cast<const char*>(&wide), ElementBytes(element));
  }
  return Constant(element, std::move(shape), std::move(bytes));
}

void Builder::Finish() {
  StoreStates(module_.function, next_states_, instructions_);
  EmitInstructions(instructions_, names_, module_);
  if (std::ranges::count(layer_names_, "") < std::ssize(layer_names_)) {
    module_.function.attributes.Set(attr::kLayerNames, std::move(layer_names_));
  }
}

}  // namespace sluice::graph
