#include "frontends/onnx/inputs.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/ir/status_macros.h"
#include "core/tensor/validate.h"
#include "frontends/files/names.h"
#include "frontends/onnx/model_file.h"

namespace sluice::onnx {
namespace {

using files::Quote;
using Dimension = schema::Declaration::Dimension;
using Symbols = std::map<std::string_view, int64_t>;

const auto& DimensionsOf(const Input& input) {
  return input.declared->type().tensor().shape().dimensions();
}
bool HasRank(const Input& input) { return input.declared->type().tensor().has_shape(); }
bool IsFixed(const Dimension& dimension) {
  return dimension.has_extent() && dimension.extent() >= 0;
}
// Converters write "?" for extents that have nothing to do with each other.
bool IsNamed(const Dimension& dimension) {
  return !dimension.symbol().empty() && dimension.symbol() != "?";
}

bool IsCalledBatch(const Dimension& dimension) {
  return absl::StrContains(absl::AsciiStrToLower(dimension.symbol()), "batch");
}
// A sequence may have its time first, and its batch second.
bool StartsWithBatch(const Input& input) {
  const auto& all = DimensionsOf(input);
  return !all.empty() && (IsCalledBatch(all[0]) || std::ranges::none_of(all, IsCalledBatch));
}

std::string DeclaredShapeText(const Input& input) {
  return absl::StrJoin(DimensionsOf(input), ", ",
                       [](std::string* text, const Dimension& dimension) {
                         absl::StrAppend(text, IsFixed(dimension) ? absl::StrCat(dimension.extent())
                                               : IsNamed(dimension) ? Quote(dimension.symbol())
                                                                    : "?");
                       });
}

absl::Status Bind(const Input& input, Symbols& symbols) {
  const auto mismatch = [&](const std::string& cause) {
    return Invalid("--shape gives ", graph::ShapeText(input.shape), " to ",
                   Quote(input.declared->name()), ", which is [", DeclaredShapeText(input), "]",
                   cause);
  };
  if (!HasRank(input)) return absl::OkStatus();
  if (DimensionsOf(input).size() != std::ssize(input.shape)) return mismatch("");
  auto extent = input.shape.begin();
  for (const Dimension& dimension : DimensionsOf(input)) {
    if (IsFixed(dimension) && dimension.extent() != *extent) return mismatch("");
    // A symbol with two values is no error: files often give one name to unrelated extents.
    if (!IsFixed(dimension) && IsNamed(dimension)) symbols.emplace(dimension.symbol(), *extent);
    ++extent;
  }
  return absl::OkStatus();
}

// Leaves -1 for an extent that it cannot fix.
Shape ShapeOf(const Input& input, const Symbols& symbols) {
  Shape shape;
  for (const Dimension& dimension : DimensionsOf(input)) {
    const auto bound = symbols.find(dimension.symbol());
    const bool is_batch = IsCalledBatch(dimension) || (shape.empty() && StartsWithBatch(input));
    shape.push_back(IsFixed(dimension)       ? dimension.extent()
                    : bound != symbols.end() ? bound->second
                    : is_batch               ? 1
                                             : -1);
  }
  return shape;
}

absl::Status CheckFixed(const Input& input) {
  const std::string& name = input.declared->name();
  if (std::ranges::count(input.shape, -1) == 0 && (HasRank(input) || !input.shape.empty()))
    return absl::OkStatus();
  const std::string example =
      absl::StrJoin(input.shape, "x", [](std::string* text, int64_t extent) {
        absl::StrAppend(text, extent < 0 ? "N" : absl::StrCat(extent));
      });
  return Invalid(
      "the input ", Quote(name),
      HasRank(input) ? absl::StrCat(" is [", DeclaredShapeText(input), "]") : " has no shape",
      "; give its extents, as in --shape=", Quote(name), ":",
      HasRank(input) ? example : "1x3x224x224");
}

}  // namespace

absl::StatusOr<std::vector<Input>> InputsOf(const schema::Graph& graph,
                                            const std::map<std::string, Shape>& given) {
  std::set<std::string_view> constants;
  for (const schema::Tensor& tensor : graph.initializers()) constants.insert(tensor.name());
  std::vector<Input> inputs;
  for (const schema::Declaration& declared : graph.inputs()) {
    if (constants.contains(declared.name())) continue;
    inputs.push_back({&declared});
    if (DimensionsOf(inputs.back()).size() > tensor::kMaxTensorRank) {
      return Invalid("the input ", Quote(declared.name()), " has more than ",
                     tensor::kMaxTensorRank, " dimensions, which is the limit");
    }
  }
  if (std::max<int64_t>(std::ssize(inputs), graph.outputs_size()) > kMaxInputsOrOutputs) {
    return Invalid("the model has more than ", kMaxInputsOrOutputs,
                   " inputs or outputs, which is the limit");
  }

  Symbols symbols;
  for (const auto& [name, shape] : given) {
    const auto input =
        std::ranges::find(inputs, name, [](const Input& each) { return each.declared->name(); });
    if (input == inputs.end()) {
      return Invalid("--shape names ", Quote(name), ", but the model's inputs are ",
                     absl::StrJoin(inputs, ", ", [](std::string* text, const Input& each) {
                       absl::StrAppend(text, Quote(each.declared->name()));
                     }));
    }
    input->shape = shape;
    SLUICE_RETURN_IF_ERROR(Bind(*input, symbols));
  }
  for (const Input& input : inputs) {
    if (!StartsWithBatch(input) || !IsNamed(DimensionsOf(input)[0])) continue;
    symbols.emplace(DimensionsOf(input)[0].symbol(), 1);
  }
  for (Input& input : inputs) {
    if (!given.contains(input.declared->name())) input.shape = ShapeOf(input, symbols);
    if (input.declared->type().has_tensor()) SLUICE_RETURN_IF_ERROR(CheckFixed(input));
  }
  return inputs;
}

}  // namespace sluice::onnx
