// Which of a graph's nodes make and read each tensor, and an order in which they can run.

#ifndef FRONTENDS_ONNX_WIRING_H_
#define FRONTENDS_ONNX_WIRING_H_

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/onnx.pb.h"

namespace sluice::onnx {

// It refers to the graph.
class Wiring {
 public:
  // Refuses a cycle, and a name that is made twice. `more_outputs` count as the graph's, and it
  // refers to them too.
  static absl::StatusOr<Wiring> Of(const schema::Graph& graph,
                                   std::span<const std::string_view> more_outputs = {});

  // In the file's order, unless a node there reads what a later one makes.
  const std::vector<const schema::Node*>& nodes() const { return nodes_; }
  // Whether an output of the graph depends on it.
  bool IsLive(const schema::Node& node) const { return live_.contains(&node); }
  // Null for what no node of this graph makes.
  const schema::Node* MakerOf(std::string_view name) const;
  // The live nodes that read it, also from within their own graphs, once for each read.
  std::span<const schema::Node* const> ReadersOf(std::string_view name) const;
  bool IsOutput(std::string_view name) const { return outputs_.contains(name); }

 private:
  std::vector<const schema::Node*> nodes_;
  std::set<const schema::Node*> live_;
  std::map<std::string_view, const schema::Node*> makers_;
  std::map<std::string_view, std::vector<const schema::Node*>> readers_;
  std::set<std::string_view> outputs_;
};

}  // namespace sluice::onnx

#endif  // FRONTENDS_ONNX_WIRING_H_
