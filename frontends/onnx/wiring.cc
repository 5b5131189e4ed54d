#include "frontends/onnx/wiring.h"

#include <algorithm>

#include "frontends/files/names.h"
#include "frontends/graph/value.h"
#include "frontends/onnx/model_file.h"

namespace sluice::onnx {
namespace {

using files::Quote;
using graph::Invalid;

// Its inputs, and every name that its graphs mention.
std::vector<std::string_view> NamesReadBy(const schema::Node& node) {
  std::vector<std::string_view> names(node.inputs().begin(), node.inputs().end());
  for (const schema::Attribute& attribute : node.attributes()) {
    if (!attribute.has_graph()) continue;
    std::set<std::string_view> mentioned;
    std::set<std::string_view> own;
    for (const schema::Graph* graph : GraphsWithin(attribute.graph())) {
      for (const schema::Declaration& output : graph->outputs()) mentioned.insert(output.name());
      for (const schema::Node& inner : graph->nodes()) {
        mentioned.insert(inner.inputs().begin(), inner.inputs().end());
        own.insert(inner.outputs().begin(), inner.outputs().end());
      }
    }
    std::ranges::set_difference(mentioned, own, std::back_inserter(names));
  }
  std::erase(names, "");
  return names;
}

}  // namespace

absl::StatusOr<Wiring> Wiring::Of(const schema::Graph& graph,
                                  std::span<const std::string_view> more_outputs) {
  Wiring wiring;
  std::map<std::string_view, int> made_by;
  for (int i = 0; i < graph.nodes_size(); ++i) {
    for (const std::string& name : graph.nodes(i).outputs()) {
      if (name.empty()) continue;
      if (!made_by.emplace(name, i).second) return Invalid("two nodes make ", Quote(name));
      wiring.makers_[name] = &graph.nodes(i);
    }
  }

  // Kahn's algorithm, which always takes the first node that is ready.
  std::vector<int> awaited(graph.nodes_size());
  std::vector<std::vector<int>> waiters(graph.nodes_size());
  std::set<int> ready;
  for (int i = 0; i < graph.nodes_size(); ++i) {
    for (const std::string_view name : NamesReadBy(graph.nodes(i))) {
      const auto maker = made_by.find(name);
      if (maker == made_by.end()) continue;
      ++awaited[i];
      waiters[maker->second].push_back(i);
    }
    if (awaited[i] == 0) ready.insert(i);
  }
  while (!ready.empty()) {
    const int next = ready.extract(ready.begin()).value();
    wiring.nodes_.push_back(&graph.nodes(next));
    for (const int waiter : waiters[next]) {
      if (--awaited[waiter] == 0) ready.insert(waiter);
    }
  }
  for (int i = 0; i < graph.nodes_size(); ++i) {
    if (awaited[i] > 0)
      return Invalid("the node ", Quote(NameOf(graph.nodes(i))), " depends on a cycle");
  }

  for (const schema::Declaration& output : graph.outputs()) wiring.outputs_.insert(output.name());
  wiring.outputs_.insert(more_outputs.begin(), more_outputs.end());
  const auto is_needed = [&](std::string_view name) {
    return wiring.IsOutput(name) || wiring.readers_.contains(name);
  };
  for (auto node = wiring.nodes_.rbegin(); node != wiring.nodes_.rend(); ++node) {
    if (std::ranges::none_of((*node)->outputs(), is_needed)) continue;
    wiring.live_.insert(*node);
    for (const std::string_view name : NamesReadBy(**node)) wiring.readers_[name].push_back(*node);
  }
  return wiring;
}

const schema::Node* Wiring::MakerOf(std::string_view name) const {
  const auto maker = makers_.find(name);
  return maker == makers_.end() ? nullptr : maker->second;
}

std::span<const schema::Node* const> Wiring::ReadersOf(std::string_view name) const {
  const auto readers = readers_.find(name);
  if (readers == readers_.end()) return {};
  return readers->second;
}

}  // namespace sluice::onnx
