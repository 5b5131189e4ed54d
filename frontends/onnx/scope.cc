#include "frontends/onnx/scope.h"

#include <algorithm>
#include <utility>

#include "core/ir/status_macros.h"
#include "frontends/files/names.h"
#include "frontends/onnx/constants.h"
#include "frontends/onnx/lower.h"
#include "frontends/onnx/node.h"
#include "frontends/onnx/operators.h"

namespace sluice::onnx {
namespace {

using files::Quote;

// How many reads DestinationOf follows.
constexpr int kMaxLookahead = 256;

}  // namespace

Scope::Scope(Model& model, const schema::Graph& graph, const Wiring& wiring, Scope* outer)
    : model_(model), wiring_(wiring), outer_(outer) {
  for (const schema::Tensor& tensor : graph.initializers()) initializers_[tensor.name()] = &tensor;
}

absl::Status Scope::Define(std::string_view name, Operand operand) {
  if (!initializers_.contains(name) && values_.emplace(name, std::move(operand)).second) {
    return absl::OkStatus();
  }
  return Invalid(Quote(name), " is defined twice");
}

Result Scope::Find(std::string_view name) {
  if (const auto value = values_.find(name); value != values_.end()) return value->second;
  const auto initializer = initializers_.find(name);
  if (initializer == initializers_.end()) {
    return outer_ != nullptr ? outer_->Find(name) : Invalid("nothing defines ", Quote(name));
  }
  const Result constant = ReadTensor(model_.builder, model_.file, *initializer->second);
  if (!constant.ok())
    return Invalid("the initializer ", Quote(name), ": ", constant.status().message());
  return values_[initializer->first] = *constant;
}

absl::Status Scope::Lower(const schema::Node& node) {
  if (!wiring_.IsLive(node) || done_.contains(&node)) return absl::OkStatus();
  absl::Status status = DefineOutputs(node);
  if (!status.ok()) return Invalid(node.op(), " ", Quote(NameOf(node)), ": ", status.message());
  done_.insert(&node);
  return status;
}

absl::Status Scope::DefineOutputs(const schema::Node& proto) {
  SLUICE_ASSIGN_OR_RETURN(Node node, Node::Of(*this, proto));
  const Result first = node.spec().lower(node);
  SLUICE_RETURN_IF_ERROR(node.status());
  SLUICE_RETURN_IF_ERROR(first.status());
  if (!node.result_name().empty()) SLUICE_RETURN_IF_ERROR(Define(node.result_name(), *first));
  for (int i = 1; i < proto.outputs_size(); ++i) {
    const std::string& name = proto.outputs(i);
    if (!wiring_.IsOutput(name) && wiring_.ReadersOf(name).empty()) continue;
    if (i > std::ssize(node.more_results())) return Invalid("its output ", i, " is not supported");
    SLUICE_RETURN_IF_ERROR(Define(name, node.more_results()[i - 1]));
  }
  return absl::OkStatus();
}

std::optional<Operand> Scope::FindConstant(std::string_view name, int steps) {
  const schema::Node* maker = wiring_.MakerOf(name);
  const OperatorSpec* spec = maker == nullptr ? nullptr : FindSpec(*maker);
  if (spec != nullptr && spec->Has(kFoldsEarly) && steps > 0 && tried_early_.insert(maker).second &&
      std::ranges::all_of(maker->inputs(), [&](const std::string& input) {
        return input.empty() || FindConstant(input, steps - 1).has_value();
      })) {
    // An error is reported when the node is lowered in order.
    Lower(*maker).IgnoreError();
  }
  const Result operand = Find(name);
  return operand.ok() && operand->IsConstant() ? std::optional(*operand) : std::nullopt;
}

std::optional<graph::Type> Scope::DestinationOf(std::string_view name) {
  std::optional<graph::Type> destination;
  std::vector<std::string_view> pending = {name};
  for (int reads = 0; !pending.empty();) {
    const std::string_view next = pending.back();
    pending.pop_back();
    if (wiring_.IsOutput(next)) return std::nullopt;
    for (const schema::Node* reader : wiring_.ReadersOf(next)) {
      const OperatorSpec* spec = FindSpec(*reader);
      const int64_t own_reads = std::ranges::count(reader->inputs(), next);
      reads += reader->inputs_size() + reader->outputs_size();
      if (spec == nullptr || own_reads == 0 || reads > kMaxLookahead) return std::nullopt;
      if (spec->Has(kReadsOnlyShape)) continue;
      const bool is_data = spec->Has(kJoins) || (own_reads == 1 && reader->inputs(0) == next);
      if (is_data && spec->Has(kKeepsQuantization)) {
        pending.insert(pending.end(), reader->outputs().begin(), reader->outputs().end());
        continue;
      }
      const std::optional<graph::Type> type =
          is_data && spec->lower == LowerQuantize ? QuantizedTypeOf(*this, *reader) : std::nullopt;
      if (!type || type != destination.value_or(*type)) return std::nullopt;
      destination = type;
    }
  }
  return destination;
}

const schema::Node* Scope::SoleReaderOf(std::string_view name) const {
  const std::span<const schema::Node* const> readers = wiring_.ReadersOf(name);
  return readers.size() == 1 && !wiring_.IsOutput(name) ? readers[0] : nullptr;
}

}  // namespace sluice::onnx
