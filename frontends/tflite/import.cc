#include "frontends/tflite/import.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"
#include "frontends/tflite/builder.h"
#include "frontends/tflite/encoding.h"
#include "frontends/tflite/model_file.h"
#include "frontends/tflite/node.h"
#include "frontends/tflite/operators.h"

namespace sluice {
namespace tflite {
namespace {

using schema::Type;

// A small file cannot make the importer work for long.
int64_t ConstantBudget(int64_t file_bytes) {
  return std::min((int64_t{16} << 20) + 64 * file_bytes, 2 * kMaxBufferBytes);
}

std::string WidenFloat16(std::string_view data, int64_t count) {
  std::vector<float> values;
  for (int64_t i = 0; i < count; ++i) {
    const int bits = static_cast<uint8_t>(data[2 * i]) | static_cast<uint8_t>(data[2 * i + 1]) << 8;
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    float value =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
    values.push_back(bits >> 15 != 0 ? -value : value);
  }
  return tensor::BytesOf(values);
}

// The low half of each byte comes first.
std::string WidenInt4(std::string_view data, int64_t count) {
  std::string bytes;
  for (int64_t i = 0; i < count; ++i) {
    bytes += static_cast<char>(((data[i / 2] >> (i % 2 * 4) & 15) ^ 8) - 8);
  }
  return bytes;
}

absl::StatusOr<Shape> DeclaredShape(const schema::Tensor& declared, ElementType element) {
  const std::span<const int32_t> extents = SpanOf(declared.shape());
  if (extents.size() > tensor::kMaxTensorRank) {
    return Invalid("it has ", extents.size(), " dimensions; the limit is ", tensor::kMaxTensorRank);
  }
  Shape shape(extents.begin(), extents.end());
  SLUICE_RETURN_IF_ERROR(tensor::ValidateShape(element, shape));
  return shape;
}

// For a tensor that is not a filter's weights.
absl::Status CheckQuantization(const schema::Tensor& declared, bool is_required) {
  if (declared.type() != Type::INT8 && declared.type() != Type::UINT8) return absl::OkStatus();
  const std::span<const float> scales = ScalesOf(declared);
  if (scales.empty()) return is_required ? Invalid("it has no scale") : absl::OkStatus();
  if (scales.size() > 1) return Invalid("only weights can have a scale for each channel");
  if (!std::isfinite(scales[0]) || scales[0] <= 0) return Invalid("its scale is ", scales[0]);
  const int64_t lowest = Lowest(*ElementOf(declared.type()));
  const int64_t zero_point = ZeroPointOf(declared);
  if (zero_point < lowest || zero_point > lowest + 255) {
    return Invalid("its zero point, ", zero_point, ", is out of range");
  }
  return absl::OkStatus();
}

Attributes ParamAttributes(const schema::Tensor& declared) {
  Attributes attributes;
  if (std::string name = NameOf(declared); !name.empty()) {
    attributes.Set(attr::kName, std::move(name));
  }
  if (ElementBytes(*ElementOf(declared.type())) == 1 && !ScalesOf(declared).empty()) {
    attributes.Set(attr::kScale, double{ScalesOf(declared)[0]});
    attributes.Set(attr::kZeroPoint, ZeroPointOf(declared));
  }
  return attributes;
}

class Importer {
 public:
  Importer(const ModelFile& file, Module& module, Builder& builder)
      : file_(file), module_(module), builder_(builder), values_(file.TensorCount()) {}

  absl::Status Run() {
    for (int32_t input : file_.Inputs()) {
      SLUICE_RETURN_IF_ERROR(Locate({}, About(input, AddInput(input))));
    }
    for (int i = 0; i < file_.OperatorCount(); ++i) {
      const std::string name = file_.NameOf(file_.OperatorAt(i));
      builder_.BeginLayer(absl::StrCat(i, " ", name));
      const absl::Status status = Lower(file_.OperatorAt(i));
      if (!status.ok()) return Locate({.model_operator = i}, Invalid(name, ": ", status.message()));
    }
    for (int32_t output : file_.Outputs()) {
      SLUICE_RETURN_IF_ERROR(Locate({}, About(output, AddOutput(output))));
    }
    builder_.Finish();
    return absl::OkStatus();
  }

 private:
  absl::Status Locate(Location location, const absl::Status& status) const {
    return status.ok() ? status : ErrorAt(module_, location, status.message());
  }

  absl::Status About(int32_t tensor, const absl::Status& status) const {
    return status.ok() ? status : Invalid(file_.DescribeTensor(tensor), ": ", status.message());
  }

  absl::Status AddInput(int32_t index) {
    const schema::Tensor& declared = file_.TensorAt(index);
    const std::optional<ElementType> element = ElementOf(declared.type());
    if (!element) return Invalid("an input cannot be of type ", NameOf(declared.type()));
    if (values_[index]) return Invalid("it is listed twice as an input");
    SLUICE_RETURN_IF_ERROR(CheckQuantization(declared, /*is_required=*/false));
    SLUICE_ASSIGN_OR_RETURN(Shape shape, DeclaredShape(declared, *element));
    const std::span<const int32_t> signature = SpanOf(declared.shape_signature());
    for (size_t d = 1; d < std::min(signature.size(), shape.size()); ++d) {
      if (signature[d] < 0 && shape[d] == 1) {
        return Invalid("dimension ", d, " is dynamic; convert the model with a fixed input shape");
      }
    }
    values_[index] = builder_.AddInput(*element, std::move(shape), ParamAttributes(declared));
    return absl::OkStatus();
  }

  absl::Status AddOutput(int32_t index) {
    const schema::Tensor& declared = file_.TensorAt(index);
    if (!ElementOf(declared.type())) {
      return Invalid("an output cannot be of type ", NameOf(declared.type()));
    }
    SLUICE_RETURN_IF_ERROR(CheckQuantization(declared, /*is_required=*/false));
    SLUICE_RETURN_IF_ERROR(Load(index));
    return builder_.AddOutput(*values_[index], ParamAttributes(declared));
  }

  // Gives the tensor a value, if it has none yet: it must then be a constant.
  absl::Status Load(int32_t index) {
    if (values_[index]) return absl::OkStatus();
    const schema::Tensor& declared = file_.TensorAt(index);
    const Type type = declared.type();
    const std::optional<ElementType> element = type == Type::FLOAT16 ? ElementType::kF32
                                               : type == Type::INT4  ? ElementType::kI8
                                                                     : ElementOf(type);
    if (!element) return Invalid("the type ", NameOf(type), " is not supported");
    if (declared.is_variable()) return Invalid("variables are not supported");
    if (declared.sparsity() != nullptr) return Invalid("sparse tensors are not supported");
    if (std::ranges::equal(SpanOf(declared.shape()), std::vector{0})) {
      values_[index] = Tensor{.element = *element, .shape = {0}};
      return absl::OkStatus();
    }
    const std::string_view data = file_.DataOf(declared);
    if (data.empty()) return Invalid("it has no data, and no earlier operator computes it");
    Tensor constant{.element = *element};
    SLUICE_ASSIGN_OR_RETURN(constant.shape, DeclaredShape(declared, *element));
    const int64_t count = constant.Elements();
    const int64_t bytes = ElementOf(type) ? constant.Bytes() : (constant.Bytes() + 1) / 2;
    if (std::ssize(data) < bytes) {
      return Invalid("it has ", data.size(), " bytes of data, and its shape needs ", bytes);
    }
    constant.data = data.substr(0, bytes);
    if (!ElementOf(type)) {
      SLUICE_RETURN_IF_ERROR(builder_.Reserve(constant.Bytes()));
      constant = builder_.Constant(*element, constant.shape,
                                   (type == Type::INT4 ? WidenInt4 : WidenFloat16)(data, count));
    }
    values_[index] = std::move(constant);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::optional<Tensor>>> ReadInputs(const schema::Operator& op,
                                                                const OperatorSpec& spec) {
    std::vector<std::optional<Tensor>> inputs;
    for (int32_t index : SpanOf(op.inputs())) {
      const bool is_weights = spec.has_weights && inputs.size() == 1;
      std::optional<Tensor>& input = inputs.emplace_back();
      if (index < 0) continue;
      SLUICE_RETURN_IF_ERROR(About(index, Load(index)));
      input = values_[index];
      if (!is_weights) SLUICE_RETURN_IF_ERROR(CheckOperand(index, spec));
    }
    for (int i = 0; i < spec.required_inputs; ++i) {
      if (i >= std::ssize(inputs) || !inputs[i]) return Invalid("input ", i, " is missing");
    }
    if (inputs[spec.main_input]->Elements() == 0 && spec.code != schema::Code::CONCATENATION) {
      return Invalid("input ", spec.main_input, " is empty");
    }
    return inputs;
  }

  // Operators that can move indices do no arithmetic, and so need no scale.
  absl::Status CheckOperand(int32_t index, const OperatorSpec& spec) const {
    const bool only_moves = (spec.data_kinds & kIndices) != 0;
    return About(index, CheckQuantization(file_.TensorAt(index), /*is_required=*/!only_moves));
  }

  absl::Status Lower(const schema::Operator& op) {
    const OperatorSpec& spec = *FindSpec(file_.CodeOf(op));
    const std::span<const int32_t> outputs = SpanOf(op.outputs());
    if (outputs.empty()) return Invalid("it has no output");
    SLUICE_ASSIGN_OR_RETURN(auto inputs, ReadInputs(op, spec));
    for (int32_t output : outputs) SLUICE_RETURN_IF_ERROR(CheckOperand(output, spec));

    Node node(file_, op, std::move(inputs), builder_);
    SLUICE_RETURN_IF_ERROR(spec.lower(node));
    if (node.results().size() != outputs.size()) {
      return Invalid("it has ", outputs.size(), " outputs; expected ", node.results().size());
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(About(outputs[i], Define(outputs[i], node.results()[i])));
    }
    return absl::OkStatus();
  }

  absl::Status Define(int32_t index, const Tensor& value) {
    const schema::Tensor& declared = file_.TensorAt(index);
    if (values_[index]) return Invalid("it already has a value");
    if (ElementOf(declared.type()) != value.element) {
      return Invalid("its type, ", NameOf(declared.type()), ", does not suit the inputs");
    }
    builder_.Name(value, NameOf(declared));
    values_[index] = value;
    return absl::OkStatus();
  }

  const ModelFile& file_;
  Module& module_;
  Builder& builder_;
  std::vector<std::optional<Tensor>> values_;
};

}  // namespace
}  // namespace tflite

absl::StatusOr<Module> ImportTflite(std::string_view file, std::string_view source,
                                    std::string_view pool, std::vector<Remark>* warnings) {
  std::string aligned;
  if (reinterpret_cast<uintptr_t>(file.data()) % alignof(int64_t) != 0) file = aligned = file;
  Module module{.source = std::string(source), .function = {.name = "main"}};
  const absl::StatusOr<tflite::ModelFile> model = tflite::ModelFile::Open(file);
  if (!model.ok()) return ErrorAt(module, {}, model.status().message());
  SLUICE_RETURN_IF_ERROR(tflite::CheckEncodings(*model, module));
  SLUICE_RETURN_IF_ERROR(tflite::CheckSupport(*model, module));
  tflite::Builder builder(module, pool, tflite::ConstantBudget(std::ssize(file)));
  SLUICE_RETURN_IF_ERROR(tflite::Importer(*model, module, builder).Run());
  const std::optional<Remark> warning = tflite::FindFailedCalibration(*model);
  if (warning && warnings != nullptr) warnings->push_back(*warning);
  return module;
}

}  // namespace sluice
