// The tensors of one graph, by name, as its nodes are lowered.

#ifndef FRONTENDS_ONNX_SCOPE_H_
#define FRONTENDS_ONNX_SCOPE_H_

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "frontends/graph/builder.h"
#include "frontends/onnx/layouts.h"
#include "frontends/onnx/model_file.h"
#include "frontends/onnx/operand.h"
#include "frontends/onnx/reals.h"
#include "frontends/onnx/wiring.h"

namespace sluice::onnx {

// What all graphs share.
struct Model {
  const ModelFile& file;
  graph::Builder& builder;
  Layouts layouts{builder};
  Reals reals{builder};
};

class Scope {
 public:
  Scope(Model& model, const schema::Graph& graph, const Wiring& wiring, Scope* outer = nullptr);

  Model& model() const { return model_; }
  const Wiring& wiring() const { return wiring_; }
  int64_t depth() const { return outer_ == nullptr ? 0 : outer_->depth() + 1; }

  absl::Status Define(std::string_view name, Operand operand);
  Result Find(std::string_view name);
  // Defines the node's outputs, unless nothing needs them or an earlier node has done its work. An
  // error names the node.
  absl::Status Lower(const schema::Node& node);

  // ---- Lookahead ----

  // Its value, if it is a constant, or a few simple steps from constants.
  std::optional<Operand> FindConstant(std::string_view name, int steps = 4);
  // The quantisation that QuantizeLinear gives to these floats on every path, after nothing but
  // movements and clamps. Whatever computes them may as well quantise them so.
  std::optional<graph::Type> DestinationOf(std::string_view name);
  // The node that reads it, if nothing else does.
  const schema::Node* SoleReaderOf(std::string_view name) const;
  // Says that another node does its work.
  void Absorb(const schema::Node& node) { done_.insert(&node); }

 private:
  absl::Status DefineOutputs(const schema::Node& node);

  Model& model_;
  const Wiring& wiring_;
  Scope* outer_;
  std::map<std::string_view, const schema::Tensor*> initializers_;
  std::map<std::string_view, Operand> values_;
  std::set<const schema::Node*> done_;
  std::set<const schema::Node*> tried_early_;
};

}  // namespace sluice::onnx

#endif  // FRONTENDS_ONNX_SCOPE_H_
