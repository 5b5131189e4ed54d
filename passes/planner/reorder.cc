#include "passes/planner/reorder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "passes/planner/graph.h"

namespace sluice::planner {
namespace {

// Past this many nodes, the program keeps its order.
constexpr size_t kMaxNodes = 20'000;
// The beam's width is this divided by the number of nodes.
constexpr int64_t kBeamArea = 50'000;
constexpr int64_t kMaxBeamWidth = 512;
// Of the nodes that are ready, the first this many are tried.
constexpr size_t kMaxBranches = 24;

using NodeSet = std::vector<bool>;

struct Usage {
  int64_t live = 0;
  int64_t peak = 0;
};

// The nodes, and how their results can lie over their operands.
struct OrderProblem {
  const std::vector<Node>& nodes;
  const Graph& graph;
  std::span<const Slide> slides;

  int64_t Bytes(ValueId id) const {
    return graph.buffers[id].in_block ? graph.buffers[id].size : 0;
  }
  std::span<const Overlay> Overlays(int node) const {
    return slides.empty() ? std::span<const Overlay>() : slides[node].overlays;
  }
};

Usage InitialUsage(const OrderProblem& problem) {
  Usage usage;
  for (const Buffer& buffer : problem.graph.buffers) {
    if (!buffer.in_block || !buffer.is_input) continue;
    usage.peak += buffer.size;
    if (buffer.is_output || !buffer.users.empty()) usage.live += buffer.size;
  }
  return usage;
}

Usage UsageAfter(const OrderProblem& problem, const NodeSet& done, int next, Usage usage) {
  const auto ends = [&](const Buffer& buffer) {
    return !buffer.is_output && std::all_of(buffer.users.rbegin(), buffer.users.rend(),
                                            [&](int user) { return user == next || done[user]; });
  };
  int64_t freed = 0;
  for (const ValueId id : problem.nodes[next].buffers) {
    const Buffer& buffer = problem.graph.buffers[id];
    if (!buffer.in_block) continue;
    if (!buffer.is_input && std::ranges::none_of(buffer.users, [&](int u) { return done[u]; })) {
      usage.live += buffer.size;
    }
    if (ends(buffer)) freed += buffer.size;
  }
  int64_t shared = 0;
  for (const Overlay& overlay : problem.Overlays(next)) {
    if (!ends(problem.graph.buffers[overlay.operand])) continue;
    shared = std::max(shared, SharedBytes(problem.graph, problem.slides[next], overlay));
  }
  return {usage.live - freed, std::max(usage.peak, usage.live - shared)};
}

// No order has a lower peak: a node's own tensors are live together.
int64_t UnavoidablePeak(const OrderProblem& problem) {
  int64_t peak = 0;
  for (int s = 0; s < std::ssize(problem.nodes); ++s) {
    int64_t bytes = 0;
    for (const ValueId id : problem.nodes[s].buffers) bytes += problem.Bytes(id);
    for (const Overlay& overlay : problem.Overlays(s)) {
      bytes -= SharedBytes(problem.graph, problem.slides[s], overlay);
    }
    peak = std::max(peak, bytes);
  }
  return peak;
}

// The start of an order.
struct Prefix {
  NodeSet done;
  std::vector<int> ready;  // Sorted. It tells prefixes apart, as `done` does.
  Usage usage;
};

// A prefix of the last beam, and one node more.
struct Extension {
  int prefix;
  int node;
  Usage usage;
};

class OrderSearch {
 public:
  explicit OrderSearch(const OrderProblem& problem)
      : problem_(problem), next_(problem.nodes.size()) {
    Prefix start = {.done = NodeSet(problem.nodes.size()), .usage = InitialUsage(problem)};
    // Peaks below this are all as good, which leaves the live bytes to rank prefixes by.
    start.usage.peak = std::max(start.usage.peak, UnavoidablePeak(problem));
    for (int s = 0; s < std::ssize(problem.nodes); ++s) {
      if (problem.nodes[s].after.empty()) start.ready.push_back(s);
      for (const int earlier : problem.nodes[s].after) next_[earlier].push_back(s);
    }
    beam_.push_back(std::move(start));
  }

  Order Run() {
    const int64_t count = std::ssize(problem_.nodes);
    for (int64_t i = 0; i < count; ++i) Advance(std::min(kBeamArea / count, kMaxBeamWidth));
    Order order = {std::vector<int>(count), beam_.front().usage.peak};
    for (int64_t i = count, prefix = 0; i-- > 0; prefix = history_[i][prefix].prefix) {
      order.nodes[i] = history_[i][prefix].node;
    }
    return order;
  }

 private:
  void Advance(int64_t width) {
    std::vector<Extension> extensions;
    for (int p = 0; p < std::ssize(beam_); ++p) {
      const Prefix& prefix = beam_[p];
      for (size_t i = 0; i < std::min(prefix.ready.size(), kMaxBranches); ++i) {
        const int node = prefix.ready[i];
        extensions.push_back({p, node, UsageAfter(problem_, prefix.done, node, prefix.usage)});
      }
    }
    std::ranges::stable_sort(
        extensions, {}, [](const Extension& e) { return std::pair(e.usage.peak, e.usage.live); });
    std::vector<Prefix> beam;
    std::set<std::vector<int>> seen;
    history_.emplace_back();
    for (const Extension& extension : extensions) {
      if (std::ssize(beam) == width) break;
      Prefix prefix = Extend(extension);
      if (!seen.insert(prefix.ready).second) continue;
      beam.push_back(std::move(prefix));
      history_.back().push_back(extension);
    }
    beam_ = std::move(beam);
  }

  Prefix Extend(const Extension& extension) const {
    Prefix prefix = beam_[extension.prefix];
    prefix.usage = extension.usage;
    prefix.done[extension.node] = true;
    std::erase(prefix.ready, extension.node);
    for (const int node : next_[extension.node]) {
      if (std::ranges::all_of(problem_.nodes[node].after, [&](int s) { return prefix.done[s]; })) {
        prefix.ready.insert(std::ranges::lower_bound(prefix.ready, node), node);
      }
    }
    return prefix;
  }

  const OrderProblem& problem_;
  std::vector<std::vector<int>> next_;  // By node, those that wait for it.
  std::vector<Prefix> beam_;
  std::vector<std::vector<Extension>> history_;  // How each prefix of each beam came about.
};

}  // namespace

Order OwnOrder(const Graph& graph, std::span<const Slide> slides) {
  const OrderProblem problem = {graph.nodes, graph, slides};
  Order order = {std::vector<int>(problem.nodes.size())};
  std::iota(order.nodes.begin(), order.nodes.end(), 0);
  NodeSet done(problem.nodes.size());
  Usage usage = InitialUsage(problem);
  for (const int node : order.nodes) {
    usage = UsageAfter(problem, done, node, usage);
    done[node] = true;
  }
  order.peak = usage.peak;
  return order;
}

Order LowPeakOrder(const Graph& graph, std::span<const Slide> slides) {
  const OrderProblem problem = {graph.nodes, graph, slides};
  Order own = OwnOrder(graph, slides);
  if (problem.nodes.size() > kMaxNodes || own.peak <= UnavoidablePeak(problem)) return own;
  Order found = OrderSearch(problem).Run();
  return found.peak < own.peak ? found : own;
}

void Reorder(Function& function, const Graph& graph, const Order& order) {
  std::vector<bool> is_defined(graph.buffers.size());
  std::vector<Op> ops;
  for (const int node : order.nodes) {
    for (const ValueId id : graph.nodes[node].buffers) {
      const int64_t definition = graph.buffers[id].definition;
      if (definition >= 0 && !is_defined[id]) ops.push_back(function.body.ops[definition]);
      is_defined[id] = true;
    }
    ops.push_back(*graph.nodes[node].op);
  }
  function.body.ops = std::move(ops);
}

}  // namespace sluice::planner
