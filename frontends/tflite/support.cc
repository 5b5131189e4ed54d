#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic.h"
#include "frontends/graph/custom.h"
#include "frontends/tflite/lower.h"
#include "frontends/tflite/operators.h"

namespace sluice::tflite {
namespace {

using schema::Code;
using schema::Type;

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
      return is_constant ? kIntegers | kShapes : kIntegers;
    case Type::INT16:
      return kInt16;
    case Type::BOOL:
      return kBool;
    case Type::FLOAT16:
      return is_constant ? kFloat16Constants : 0;
    default:
      return 0;
  }
}

// If this custom operator marks a model that another compiler has compiled, that compiler's name.
const char* CompilerOf(const std::string& custom_name) {
  if (custom_name == "ethos-u") return "Vela";
  if (custom_name == "edgetpu-custom-op") return "the Edge TPU compiler";
  return custom_name == "NeutronGraph" ? "the Neutron converter" : nullptr;
}

bool SuitsAsWeights(Type weights, Type input) {
  if (weights == input || weights == Type::INT8 || weights == Type::INT4) return true;
  return weights == Type::UINT8 && input == Type::FLOAT32;
}

// What about the operands of a known operator is not supported, or "".
std::string OperandProblem(const ModelFile& file, const schema::Operator& op,
                           const OperatorSpec& spec, const std::vector<bool>& is_constant) {
  const std::span<const int32_t> inputs = SpanOf(op.inputs());
  const bool has_main = spec.data_kinds != 0 && std::ssize(inputs) >= spec.required_inputs &&
                        inputs[spec.main_input] >= 0;
  const Type type = has_main ? file.TensorAt(inputs[spec.main_input]).type() : Type::INT8;
  const bool is_packed = type == Type::INT4 && spec.MayBeWeights(spec.main_input);
  if (has_main && !is_packed &&
      (DataKindOf(type, is_constant[inputs[spec.main_input]]) & spec.data_kinds) == 0) {
    return " on " + NameOf(type);
  }
  for (const int32_t output : SpanOf(op.outputs())) {
    const Type result = file.TensorAt(output).type();
    const bool is_held = spec.code == Code::DENSIFY
                             ? result == type
                             : result == Type::RESOURCE &&
                                   (spec.code == Code::VAR_HANDLE || spec.code == Code::WHILE);
    if (!ElementOf(result) && !is_held) return " to " + NameOf(result);
  }
  if (has_main && spec.MayBeWeights(1) && inputs.size() > 1 && inputs[1] >= 0) {
    const Type weights = file.TensorAt(inputs[1]).type();
    if (!SuitsAsWeights(weights, type)) {
      return absl::StrCat(" on ", NameOf(type), " with ", NameOf(weights), " weights");
    }
  }
  return "";
}

class Survey {
 public:
  explicit Survey(std::span<const Extern> custom_operators) : custom_operators_(custom_operators) {}

  void Add(const ModelFile& file) {
    std::vector<bool> is_constant(file.TensorCount());
    for (int i = 0; i < file.TensorCount(); ++i) {
      const schema::Tensor& tensor = file.TensorAt(i);
      const std::span<const int32_t> shape = SpanOf(tensor.shape());
      is_constant[i] = !file.DataOf(tensor).empty() || (shape.size() == 1 && shape[0] == 0);
    }
    for (int i = 0; i < file.OperatorCount(); ++i) {
      Check(file, i, is_constant);
      const schema::Operator& op = file.OperatorAt(i);
      const bool folds = file.CodeOf(op) == Code::SHAPE ||
                         std::ranges::all_of(SpanOf(op.inputs()), [&](int32_t input) {
                           return input < 0 || is_constant[input];
                         });
      for (const int32_t output : SpanOf(op.outputs())) is_constant[output] = folds;
    }
  }

  absl::Status Verdict(const Module& module) const {
    if (uses_.empty()) return absl::OkStatus();
    if (compiler_ != nullptr) {
      return ErrorAt(module, {},
                     absl::StrCat("this model has been compiled by ", compiler_,
                                  " for another chip; bring the model from before ", compiler_));
    }
    std::vector<std::string> items;
    for (const auto& [name, use] : uses_) {
      if (items.size() == kMaxListed) break;
      items.push_back(absl::StrCat(name, " (", use.count,
                                   use.count == 1 ? " use: " : " uses, from ", use.first, ")"));
    }
    absl::Status error =
        ErrorAt(module, {}, "unsupported operators: " + absl::StrJoin(items, ", "));
    if (quantising_would_help_) error = WithNote(error, module, {}, kQuantiseFully);
    if (!undeclared_.empty()) {
      error = WithNote(
          error, module, {},
          absl::StrCat("to compute a custom operator with a C function, declare `extern @",
                       undeclared_, "(...)` in a .sir file, and give both files to --link"));
    }
    return WithNote(error, module, {}, kSeeTheList);
  }

 private:
  struct Use {
    std::string first;
    int64_t count = 0;
  };

  void Check(const ModelFile& file, int index, const std::vector<bool>& is_constant) {
    const schema::Operator& op = file.OperatorAt(index);
    const OperatorSpec* spec = FindSpec(file.CodeOf(op));
    if (file.CodeOf(op) == Code::CUSTOM && FindCustom(custom_operators_, file, op) == nullptr) {
      spec = nullptr;
      if (undeclared_.empty()) undeclared_ = graph::ExternNameOf(file.CustomNameOf(op));
      if (compiler_ == nullptr) compiler_ = CompilerOf(file.CustomNameOf(op));
    }
    const std::string problem = spec != nullptr ? OperandProblem(file, op, *spec, is_constant) : "";
    if (spec != nullptr && problem.empty()) return;
    Use& use = uses_[file.NameOf(op) + problem];
    if (use.count++ == 0) use.first = file.DescribeOperator(index);
    quantising_would_help_ |= problem.starts_with(" on ") && (spec->data_kinds & kInt8) != 0;
  }

  std::span<const Extern> custom_operators_;
  std::map<std::string, Use> uses_;
  bool quantising_would_help_ = false;
  std::string undeclared_;
  const char* compiler_ = nullptr;
};

}  // namespace

absl::Status CheckSupport(const ModelFile& file, const Module& module,
                          std::span<const Extern> custom_operators) {
  Survey survey(custom_operators);
  for (const ModelFile& graph : file.UsedGraphs()) survey.Add(graph);
  return survey.Verdict(module);
}

}  // namespace sluice::tflite
