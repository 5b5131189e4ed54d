#include "tools/cli/run_data.h"

#include <map>
#include <optional>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "core/support/system.h"
#include "tools/cli/console.h"
#include "tools/cli/usage.h"
#include "tools/tensors/files.h"

namespace sluice::cli {
namespace {

using Scalars = std::map<ValueId, int64_t>;

absl::StatusOr<Scalars> ReadScalars(const Arguments& arguments, const Function& function) {
  std::map<std::string, ValueId> params;
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) params[function.values[param.value].name] = param.value;
  }
  Scalars scalars;
  for (const std::string& setting : arguments.All("--arg")) {
    const size_t equals = setting.find('=');
    const std::string name(absl::StripPrefix(setting.substr(0, equals), "%"));
    int64_t value = 0;
    if (equals == std::string::npos || !absl::SimpleAtoi(setting.substr(equals + 1), &value)) {
      return UsageError(absl::StrCat("--arg takes NAME=INTEGER, not '", setting, "'"));
    }
    if (!params.contains(name)) {
      return UsageError("--arg: " + UnknownName("scalar parameter", name, NamesOf(params)));
    }
    scalars[params[name]] = value;
  }
  for (const auto& [name, id] : params) {
    if (scalars.contains(id)) continue;
    return UsageError(absl::StrCat("the parameter %", name, " needs a value: --arg=", name, "=N"));
  }
  return scalars;
}

absl::StatusOr<tensors::Spec> SpecOf(const Module& module, const Param& param,
                                     const Scalars& scalars) {
  const ArrayType& array = module.function.TypeOf(param.value).array;
  tensors::Spec spec = {.name = param.attributes.String(attr::kName), .element = array.element};
  if (spec.name.empty()) spec.name = module.function.values[param.value].name;
  int64_t bytes = ElementBytes(array.element);
  for (const Expr& expr : array.shape) {
    const std::optional<int64_t> extent =
        Evaluate(expr, [&](ValueId id) { return scalars.at(id); });
    const bool negative = extent && *extent < 0;
    if (!extent || negative || __builtin_mul_overflow(bytes, *extent, &bytes) ||
        bytes > kMaxBufferBytes) {
      return ErrorAt(
          module, param.location,
          absl::StrCat("with these --arg values, '", spec.name, "' ",
                       negative ? "has a negative extent" : "is over the limit of 1 GiB"));
    }
    spec.shape.push_back(*extent);
  }
  return spec;
}

absl::Status WrongCount(const std::string& flag, size_t given, const std::string& noun,
                        const std::vector<tensors::Spec>& specs) {
  const std::string list = absl::StrJoin(
      specs, ", ", [](std::string* text, const auto& spec) { *text += Printable(spec.Title()); });
  return UsageError(absl::StrCat(flag, " is given ", Counted(given, "time"),
                                 ", but the program has ", Counted(specs.size(), noun),
                                 list.empty() ? "" : ": ", list));
}

absl::StatusOr<std::string> ReadTensor(const std::string& path, const tensors::Spec& spec) {
  SLUICE_ASSIGN_OR_RETURN(const std::string file, os::ReadFile(path));
  return tensors::FromFile(path, spec, file);
}

}  // namespace

absl::StatusOr<RunData> ReadRunData(const Arguments& arguments, const Module& module,
                                    int64_t seed) {
  const Function& function = module.function;
  SLUICE_ASSIGN_OR_RETURN(const Scalars scalars, ReadScalars(arguments, function));
  RunData data = {.arguments = std::vector<RunArgument>(function.params.size())};
  std::vector<tensors::Spec> inputs;
  std::vector<RunArgument*> input_arguments;
  for (size_t i = 0; i < function.params.size(); ++i) {
    const Param& param = function.params[i];
    if (!function.IsBuffer(param.value)) {
      data.arguments[i].value = scalars.at(param.value);
      continue;
    }
    SLUICE_ASSIGN_OR_RETURN(const tensors::Spec spec, SpecOf(module, param, scalars));
    if (Writes(param.mode)) data.outputs.push_back(spec);
    if (!Reads(param.mode)) continue;
    inputs.push_back(spec);
    input_arguments.push_back(&data.arguments[i]);
  }

  const std::vector<std::string> paths = arguments.All("--input");
  if (!paths.empty() && paths.size() != inputs.size()) {
    return WrongCount("--input", paths.size(), "input", inputs);
  }
  for (const char* flag : {"--output", "--expect"}) {
    const size_t given = arguments.All(flag).size();
    if (given > data.outputs.size()) return WrongCount(flag, given, "output", data.outputs);
  }
  std::mt19937_64 random(seed);
  for (size_t i = 0; i < inputs.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(input_arguments[i]->data, paths.empty()
                                                          ? tensors::Noise(inputs[i], random)
                                                          : ReadTensor(paths[i], inputs[i]));
  }
  for (const std::string& path : arguments.All("--expect")) {
    SLUICE_ASSIGN_OR_RETURN(std::string bytes,
                            ReadTensor(path, data.outputs[data.expected.size()]));
    data.expected.push_back(std::move(bytes));
  }
  return data;
}

}  // namespace sluice::cli
