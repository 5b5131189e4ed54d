#include "passes/planner/graph.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/planner/time_loops.h"

namespace sluice::planner {
namespace {

// Who has touched a buffer so far.
struct History {
  int writer = -1;
  std::vector<int> readers;  // Since that writer.
};

bool IsNode(const Op& op) {
  return op.kind != OpKind::kAlloc && op.kind != OpKind::kFree && op.kind != OpKind::kConstant;
}

// Whether no node may pass it, whatever their buffers.
bool IsFence(const Op& op) {
  bool aborts = op.kind == OpKind::kAbortIf;
  for (const Region& region : op.regions)
    Walk(region, [&](const Op& inner) { aborts |= inner.kind == OpKind::kAbortIf; });
  return aborts || !op.results.empty() || IsLoopMark(op);
}

// `fence` is the index of the last fence so far, or -1.
void AddNode(Node next, int& fence, std::vector<History>& histories, Graph& graph) {
  const int index = static_cast<int>(graph.nodes.size());
  Node& node = graph.nodes.emplace_back(std::move(next));
  const Op& op = *node.op;
  if (fence >= 0) node.after.push_back(fence);
  if (IsFence(op)) {
    while (++fence < index) node.after.push_back(fence);
  }
  std::vector<const View*> views;
  const auto add_views = [&](const Op& user) {
    for (const View& view : user.views) views.push_back(&view);
  };
  add_views(op);
  for (const Region& region : op.regions) Walk(region, add_views);
  for (const View* view : views) {
    const History& history = histories[view->buffer];
    if (history.writer >= 0) node.after.push_back(history.writer);
    if (!Writes(view->mode)) continue;
    node.after.insert(node.after.end(), history.readers.begin(), history.readers.end());
  }
  std::ranges::sort(node.after);
  node.after.erase(std::unique(node.after.begin(), node.after.end()), node.after.end());
  for (const View* view : views) {
    History& history = histories[view->buffer];
    if (Writes(view->mode)) {
      history = {.writer = index};
    } else {
      history.readers.push_back(index);
    }
    std::vector<int>& users = graph.buffers[view->buffer].users;
    if (!users.empty() && users.back() == index) continue;
    users.push_back(index);
    node.buffers.push_back(view->buffer);
  }
}

}  // namespace

std::vector<ValueId> Graph::BuffersOf(Span span) const {
  std::vector<ValueId> touched;
  for (int s = span.first; s < span.end; ++s) {
    for (const ValueId id : nodes[s].buffers) {
      if (*std::ranges::lower_bound(buffers[id].users, span.first) == s) touched.push_back(id);
    }
  }
  return touched;
}

Graph ReadGraph(const Module& module, const PassContext& context) {
  const Function& function = module.function;
  Graph graph = {.buffers = SurveyBuffers(module, context.target)};
  int64_t pool_align = 1;
  for (const Pool& pool : context.target.pools) {
    if (pool.HasWorkspace()) pool_align = std::max(pool_align, pool.align);
  }
  const std::vector<PlacementNeeds> needs = PlacementNeedsOf(module);
  for (ValueId id = 0; id < graph.buffers.size(); ++id) {
    Buffer& buffer = graph.buffers[id];
    if (buffer.kind == Buffer::Kind::kOther) continue;
    buffer.per_task &= !context.goals.optimize_memory;
    const Expr size = BufferBytes(function.TypeOf(id));
    if (!size.IsConstant()) continue;
    buffer.size = size.constant();
    buffer.align = std::max(pool_align, needs[id].align);
    buffer.in_block = buffer.kind == Buffer::Kind::kAlloc;
  }
  for (const Param& param : function.params) {
    Buffer& buffer = graph.buffers[param.value];
    buffer.in_block = function.IsBuffer(param.value) && IsPooled(param, context.goals) &&
                      BufferBytes(function.TypeOf(param.value)).IsConstant();
    buffer.is_input = Reads(param.mode);
    buffer.is_output = Writes(param.mode);
  }
  std::vector<History> histories(function.values.size());
  const std::vector<double> runs = RunsOf(function);
  int fence = -1;
  for (int64_t position = 0; position < std::ssize(function.body.ops); ++position) {
    const Op& op = function.body.ops[position];
    if (IsNode(op))
      AddNode({.op = &op, .position = position, .runs = runs[position]}, fence, histories, graph);
  }
  return graph;
}

}  // namespace sluice::planner
