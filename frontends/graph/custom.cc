#include "frontends/graph/custom.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/tiling.h"

namespace sluice::graph {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kNoOptions = "\0"sv;

// A guess, which only decides how the work is cut and shared.
constexpr int64_t kCyclesPerResult = 8;

// The tensor in the parameter's shape. If their ranks differ, a single `?` takes what is left.
Result AsParameter(const Tensor& tensor, const ExternParam& param, const Extern& callee) {
  Shape shape = param.shape;
  bool fits = param.element == tensor.element;
  if (shape.size() == tensor.shape.size()) {
    for (size_t d = 0; d < shape.size(); ++d)
      fits &= shape[d] == kDynamic || shape[d] == tensor.shape[d];
    shape = tensor.shape;
  } else {
    int64_t rest = tensor.Elements();
    for (const int64_t extent : shape) {
      fits &= extent != 0 && rest % extent == 0;
      if (extent > 0) rest /= extent;
    }
    const int64_t open = std::ranges::count(shape, kDynamic);
    fits &= open == 1 || (open == 0 && rest == 1);
    std::ranges::replace(shape, kDynamic, rest);
  }
  if (fits) return tensor.Reshaped(std::move(shape));
  return Invalid("parameter ", &param - callee.params.data(), " of @", callee.name, " cannot take ",
                 std::string(ElementName(tensor.element)), ShapeText(tensor.shape));
}

// A file may give no shape for an output, which then has the extern's.
Tensor OutputFor(const Tensor& declared, const ExternParam& param) {
  const bool is_static = std::ranges::count(param.shape, kDynamic) == 0;
  return declared.shape.empty() && is_static && param.shape != Shape{1}
             ? declared.Reshaped(param.shape)
             : declared;
}

// The points that cover an output on each axis.
void AddAxes(const ExternParam& param, const Tensor& output, std::vector<int64_t>& axes) {
  for (const Window& window : WindowsOf(param)) {
    if (std::ssize(axes) <= window.axis) axes.resize(window.axis + 1, 1);
    axes[window.axis] = std::max(
        axes[window.axis],
        DivideUp(output.shape[window.dimension] * window.divisor + window.pad, window.step));
  }
}

}  // namespace

std::string ExternNameOf(std::string_view operator_name) {
  std::string name(operator_name);
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name.empty() || absl::ascii_isdigit(name[0]) ? "_" + name : name;
}

absl::StatusOr<std::vector<Tensor>> CallCustom(Builder& builder, const Extern& callee,
                                               std::vector<Tensor> inputs, std::string_view options,
                                               std::vector<Tensor> outputs) {
  const std::vector<const ExternParam*> params = ViewParams(callee);
  const auto count = [&](Mode mode) {
    return std::ranges::count(params, mode, &ExternParam::mode);
  };
  if (count(Mode::kIn) == std::ssize(inputs) + 1) {
    if (options.empty()) options = kNoOptions;
    inputs.push_back(
        {.element = ElementType::kU8, .shape = {std::ssize(options)}, .data = options});
  }
  if (count(Mode::kIn) != std::ssize(inputs) || count(Mode::kOut) != std::ssize(outputs) ||
      count(Mode::kInOut) > 0) {
    return Invalid("@", callee.name, " must have ", inputs.size(),
                   " `in` arrays, or one more for the options, and ", outputs.size(),
                   " `out` arrays");
  }
  for (const ExternParam& param : callee.params) {
    if (param.kind == ExternParam::Kind::kArray || param.attributes.Has(attr::kTileStart) ||
        param.attributes.Has(attr::kTileCount)) {
      continue;
    }
    return Invalid("@", callee.name, " may take only arrays, and the start or the count of a tile");
  }
  Instruction::Call call = {.callee = callee};
  call.callee.location = {};
  auto input = inputs.begin();
  auto output = outputs.begin();
  for (const ExternParam* param : params) {
    Tensor operand = {.element = param->element, .shape = param->shape};
    if (param->mode == Mode::kIn) {
      operand = *input++;
    } else {
      if (param->mode == Mode::kOut) operand = OutputFor(*output, *param);
      SLUICE_ASSIGN_OR_RETURN(operand, builder.NewTensor(operand.element, operand.shape));
    }
    SLUICE_ASSIGN_OR_RETURN(call.arrays.emplace_back(), AsParameter(operand, *param, callee));
    if (param->mode != Mode::kOut) continue;
    *output++ = operand;
    AddAxes(*param, call.arrays.back(), call.axes);
    call.cycles += kCyclesPerResult * operand.Elements();
  }
  if (call.axes.empty()) call.cycles = callee.attributes.Int(attr::kCycles).value_or(call.cycles);
  SLUICE_RETURN_IF_ERROR(builder.Append(std::move(call)));
  return outputs;
}

}  // namespace sluice::graph
