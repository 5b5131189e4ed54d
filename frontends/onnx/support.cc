#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/ir/diagnostic.h"
#include "frontends/files/names.h"
#include "frontends/onnx/model_file.h"
#include "frontends/onnx/operators.h"
#include "frontends/onnx/wiring.h"

namespace sluice::onnx {
namespace {

using files::Quote;

// More would only come from a damaged file.
constexpr size_t kMaxListed = 300;
constexpr size_t kMaxNamedNodes = 3;

// Without the quotes.
std::string Escaped(std::string_view name) {
  const std::string quoted = Quote(name);
  return quoted.substr(1, quoted.size() - 2);
}

// What Sluice lacks for the node, or "".
std::string WhatIsUnsupported(const schema::Node& node) {
  const std::string op = Escaped(node.op());
  const OperatorSpec* spec = FindSpec(node);
  if (spec == nullptr)
    return IsStandardDomain(node.domain()) ? op + (op.empty() ? "no operator" : "")
                                           : Escaped(node.domain()) + "." + op;
  const std::set<std::string> known =
      absl::StrSplit(std::string(spec->attributes), ' ', absl::SkipEmpty());
  std::set<std::string_view> seen;
  for (const schema::Attribute& attribute : node.attributes()) {
    const bool is_new = seen.insert(attribute.name()).second;
    if (is_new && known.contains(attribute.name())) continue;
    return absl::StrCat(op, is_new ? " with " : " with a second ", Escaped(attribute.name()));
  }
  return "";
}

std::string ListOf(const std::vector<const schema::Node*>& nodes) {
  std::vector<std::string> names;
  for (const schema::Node* node : std::span(nodes).first(std::min(nodes.size(), kMaxNamedNodes))) {
    names.push_back(Quote(NameOf(*node)));
  }
  return absl::StrCat(absl::StrJoin(names, ", "),
                      nodes.size() > names.size()
                          ? absl::StrCat(" and ", nodes.size() - names.size(), " more")
                          : "");
}

}  // namespace

absl::Status CheckSupport(const schema::Model& model, const Module& module) {
  std::set<std::string_view> functions;
  for (const schema::Model::Function& function : model.functions())
    functions.insert(function.name());
  std::map<std::string, std::vector<const schema::Node*>> lacks;
  bool calls_function = false;
  for (const schema::Graph* graph : GraphsWithin(model.graph())) {
    const absl::StatusOr<Wiring> wiring = Wiring::Of(*graph);
    if (!wiring.ok()) {
      return ErrorAt(module, {}, absl::StrCat("the model is damaged: ", wiring.status().message()));
    }
    for (const schema::Node* node : wiring->nodes()) {
      const std::string lack = wiring->IsLive(*node) ? WhatIsUnsupported(*node) : "";
      if (lack.empty()) continue;
      lacks[lack].push_back(node);
      calls_function |= functions.contains(node->op());
    }
  }
  if (lacks.empty()) return absl::OkStatus();
  std::vector<std::string> items;
  for (const auto& [lack, nodes] : lacks) {
    if (items.size() < kMaxListed) items.push_back(absl::StrCat(lack, " (", ListOf(nodes), ")"));
  }
  absl::Status error = ErrorAt(module, {}, "unsupported operators: " + absl::StrJoin(items, ", "));
  if (calls_function) {
    error = WithNote(error, module, {},
                     "the model defines some as functions; expand those with "
                     "onnx.inliner.inline_local_functions");
  }
  return WithNote(error, module, {}, "docs/onnx.md lists the supported operators and types");
}

}  // namespace sluice::onnx
