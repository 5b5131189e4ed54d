#include "passes/planner/partition.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/printer.h"

namespace sluice::planner {
namespace {

std::string NodeName(const Module& module, const Node& node) {
  if (const std::optional<int64_t> layer = node.op->attributes.Int(attr::kLayer))
    return absl::StrCat("layer ", module.layers[*layer].name);
  return node.op->kind == OpKind::kCall ? "@" + node.op->name : std::string(OpName(*node.op));
}

// `wider` is the group with one more call.
std::string WhyNot(const GroupFinder& finder, Span wider, Estimator estimate) {
  if (std::optional<std::string> obstacle = finder.Obstacle(wider)) return *obstacle;
  const std::optional<Estimate> with = estimate(wider);
  if (!with) return "its kernel cannot take their rows where they lie, or gains nothing from them";
  if (with->excess > 0) return absl::StrCat("it would take ", with->excess, " bytes too many");
  return "the plan would be no better";
}

}  // namespace

// Dynamic programming: best[end] is the cheapest partition of the nodes before `end`.
Partition BestPartition(int nodes, Estimator estimate) {
  struct Prefix {
    Estimate total;
    int last_first = 0;
  };
  std::vector<Prefix> best(nodes + 1);
  for (int end = 1; end <= nodes; ++end) {
    best[end] = {best[end - 1].total + *estimate({end - 1, end}), end - 1};
    for (int first = end - 2; first >= std::max(0, end - kMaxGroupNodes); --first) {
      const std::optional<Estimate> group = estimate({first, end});
      if (group && best[first].total + *group < best[end].total) {
        best[end] = {best[first].total + *group, first};
      }
    }
  }
  Partition partition = {.total = best[nodes].total};
  for (int end = nodes; end > 0; end = best[end].last_first) {
    partition.spans.push_back({best[end].last_first, end});
  }
  std::ranges::reverse(partition.spans);
  return partition;
}

Remark ExplainGroup(const Module& module, const Graph& graph, const GroupFinder& finder,
                    const Group& group, Estimator estimate) {
  const auto [first, end] = group.span;
  const auto name = [&](int node) { return NodeName(module, graph.nodes[node]); };
  std::vector<std::string> rings;
  for (const Local& local : group.locals) {
    if (!local.is_ring) continue;
    rings.push_back(absl::StrCat(NameOf(module.function, local.buffer), " ", local.Bytes(), " of ",
                                 graph.buffers[local.buffer].size));
  }
  // A fill only initialises an operand of the call after it.
  const auto past_fills = [&](int node, int direction) {
    while (node >= 0 && node < std::ssize(graph.nodes) &&
           graph.nodes[node].op->kind == OpKind::kFill) {
      node += direction;
    }
    return node;
  };
  const int previous = past_fills(first - 1, -1);
  const int next = past_fills(end, 1);
  const std::string before = previous < 0
                                 ? "It begins with the program"
                                 : absl::StrCat("It leaves out ", name(previous), " before it, as ",
                                                WhyNot(finder, {previous, end}, estimate));
  const std::string after = next == std::ssize(graph.nodes)
                                ? "It ends with the program"
                                : absl::StrCat("It leaves out ", name(next), " after it, as ",
                                               WhyNot(finder, {first, next + 1}, estimate));
  return {graph.nodes[first].op->location,
          absl::StrCat("a group of ", group.members.size(), " calls, from ", name(first), " to ",
                       name(end - 1), ", runs in ", group.ticks, " ticks",
                       group.slabs.empty()
                           ? ""
                           : absl::StrCat(", which ", group.Tasks(), " tasks share by rows"),
                       ". Bytes in rings: ", absl::StrJoin(rings, ", "), ". ", before, ". ", after),
          Remark::Kind::kGroup};
}

}  // namespace sluice::planner
