#include "passes/planner/arrival.h"

#include <algorithm>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"
#include "passes/planner/time_loops.h"

namespace sluice::planner {
namespace {

int64_t ConstantBytes(const Function& function, const Graph& graph, const Node& node,
                      const Pool& fast) {
  int64_t bytes = 0;
  for (const View& view : node.op->views) {
    const Buffer& buffer = graph.buffers[view.buffer];
    if (buffer.kind != Buffer::Kind::kConstant) continue;
    if (buffer.IsStaged()) {
      bytes += buffer.first_use == node.position ? buffer.fast_bytes : 0;
    } else if (!IsLoopMark(*node.op)) {
      const Expr part = ViewBytes(LayoutOf(function, view));
      bytes += part.IsConstant() ? RoundUp(part.constant(), fast.align) : buffer.fast_bytes;
    }
  }
  return bytes;
}

// If the threads share the call evenly wherever that pays.
int64_t SharedCycles(const Module& module, const Op& call, const PassContext& context) {
  const int64_t cycles = CallCycles(module, call);
  if (!call.attributes.Has(attr::kAxes)) return cycles;
  return std::min(cycles, cycles / context.Threads() + context.target.fork_cycles);
}

}  // namespace

std::vector<NodeArrival> EstimateArrivals(const Module& module, const Graph& graph,
                                          const PassContext& context) {
  std::vector<NodeArrival> nodes(graph.nodes.size());
  if (!context.goals.pipeline) return nodes;
  const DmaEngine& engine = context.target.dma_engines[0];
  int64_t core_time = 0;
  int64_t engine_time = 0;
  NodeArrival* waiting = nullptr;  // The last call that waited, if the engine has been busy since.
  for (size_t i = 0; i < nodes.size(); ++i) {
    NodeArrival& node = nodes[i];
    const Op& op = *graph.nodes[i].op;
    if (graph.nodes[i].runs > 1) {  // Nothing is prefetched within a loop.
      if (op.kind == OpKind::kCall) core_time += SharedCycles(module, op, context);
      waiting = nullptr;
      continue;
    }
    node.constant_bytes =
        ConstantBytes(module.function, graph, graph.nodes[i], context.target.FastPool());
    if (op.kind != OpKind::kCall && !IsLoopMark(op)) continue;
    if (node.constant_bytes > 0) {
      const int64_t earliest = core_time - PrefetchBytes(context) / engine.bytes_per_cycle;
      if (earliest > engine_time) waiting = nullptr;
      engine_time = std::max(engine_time, earliest) + engine.Cycles(1, node.constant_bytes);
    }
    const bool waits = engine_time > core_time;
    node.arrival = waits ? Arrival::kLate : Arrival::kAhead;
    if (waits && waiting != nullptr) waiting->arrival = Arrival::kBottleneck;
    if (waits) waiting = &node;
    core_time = std::max(core_time, engine_time);
    if (op.kind == OpKind::kCall) core_time += SharedCycles(module, op, context);
  }
  return nodes;
}

}  // namespace sluice::planner
