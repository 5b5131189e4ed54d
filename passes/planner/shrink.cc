#include "passes/planner/shrink.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"
#include "passes/planner/block.h"
#include "passes/planner/graph.h"
#include "passes/planner/reorder.h"
#include "passes/planner/segment.h"
#include "passes/planner/time_loops.h"

namespace sluice::planner {
namespace {

// What a plan with tiles is taken to need, at the least, beside its whole tensors.
constexpr int64_t kTileBytes = 4096;

bool HasPlaceOrPools(const Attributes& attributes) {
  return attributes.Has(attr::kOffset) || attributes.Has(attr::kTie) ||
         attributes.Has(attr::kPools);
}

// Tensors that overlay each other take a program with one path, and no copy in flight.
bool IsSequential(const Op& op) {
  if (op.kind == OpKind::kFor) return TripCount(op).IsConstant();
  if (op.kind == OpKind::kOther) return IsLoopMark(op);
  return !UsesQueue(op) && op.regions.empty() && op.kind != OpKind::kBarrier;
}

// Why the pass does not understand the program, if it does not.
std::optional<Remark> WhyNotShrinkable(const Function& function, const Target& target) {
  const bool has_one_pool = &target.FastPool() == &target.MainPool();
  for (const Param& param : function.params) {
    if (HasPlaceOrPools(param.attributes))
      return Remark{param.location, "this parameter has a place"};
  }
  std::optional<Remark> reason;
  Walk(function.body, [&](const Op& op) {
    if (!reason && !IsSequential(op))
      reason = {op.location, "the program is more than a fixed sequence of calls and copies"};
    if (reason || op.kind != OpKind::kAlloc) return;
    const std::string& pool = function.TypeOf(op.results[0]).pool;
    const bool is_free = pool.empty() || (has_one_pool && pool == target.MainPool().name);
    if (HasPlaceOrPools(op.attributes) || !is_free)
      reason = {op.location, "this buffer has a pool or a place"};
  });
  return reason;
}

// Without the tiler, each kernel must take its operands where they will be for good.
std::optional<Remark> WhyTilerIsNeeded(const Module& module, const Target& target) {
  const Function& function = module.function;
  std::vector<bool> is_constant(function.values.size());
  std::optional<Remark> reason;
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kConstant) is_constant[op.results[0]] = true;
    if (op.kind != OpKind::kCall) return;
    const std::vector<const ExternParam*> params = ViewParams(*module.FindExtern(op.name));
    for (size_t v = 0; v < params.size() && !reason; ++v) {
      const ValueId buffer = op.views[v].buffer;
      const auto will_do = [&](const Pool& pool) {
        const std::string& fixed = function.TypeOf(buffer).pool;
        const bool holds = is_constant[buffer] ? pool.holds_constants && pool.core.read
                                               : &pool == &target.MainPool();
        return (fixed.empty() ? holds : fixed == pool.name && pool.core.read) &&
               AllowsPool(*params[v], pool);
      };
      if (std::ranges::any_of(target.pools, will_do)) continue;
      reason = {op.location, absl::StrCat("@", op.name, " needs a copy of ",
                                          NameOf(function, buffer), " in another pool")};
    }
  });
  return reason;
}

// Whether the tiler will run and free the buffers. A `free` added here would keep it from moving
// them.
bool TilerEndsBuffers(const std::vector<Op>& ops) {
  return std::ranges::any_of(ops, [](const Op& op) { return op.attributes.Has(attr::kAxes); }) &&
         std::ranges::count(ops, OpKind::kFree, &Op::kind) == 0;
}

void EndBuffersAfterLastUse(Module& module, PassContext& context) {
  const Graph graph = ReadGraph(module, context);
  std::vector<Segment> segments;
  for (int node = 0; node < std::ssize(graph.nodes); ++node) segments.push_back({{node, node + 1}});
  Rewrite(module, graph, segments, context);
}

// Returns why not, if it leaves the module as it was.
std::optional<Remark> TryOneBlock(Module& module, BlockGoal goal, int64_t whole_peak,
                                  PassContext& context) {
  if (auto reason = WhyTilerIsNeeded(module, context.target)) return reason;
  const std::optional<int64_t> size = PlanBlock(module, goal, context);
  if (!size) return Remark{module.function.location, "that would not lower the peak"};
  context.remarks.push_back(
      {module.function.location,
       absl::StrCat("the tensors take ", *size, " bytes; whole, they need ", whole_peak)});
  return std::nullopt;
}

// What the main pool has for tensors, beside the constants that can go nowhere else.
int64_t RoomForTensors(const Graph& graph, const Target& target) {
  const Pool& main = target.MainPool();
  const bool holds_all = main.holds_constants && !main.constants_apart &&
                         std::ranges::count(target.pools, true, &Pool::holds_constants) == 1;
  int64_t room = main.size;
  for (const Buffer& buffer : graph.buffers) {
    if (holds_all && buffer.kind == Buffer::Kind::kConstant) room -= buffer.fast_bytes;
  }
  return room;
}

// The module's time loops are open.
void ShrinkNodes(Module& module, PassContext& context) {
  if (const std::optional<Remark> reason = WhyNotShrinkable(module.function, context.target)) {
    context.remarks.push_back({reason->location, "not shrunk: " + reason->text});
    return;
  }
  const Graph graph = ReadGraph(module, context);
  const Order order = LowPeakOrder(graph);
  if (!std::ranges::is_sorted(order.nodes)) {
    context.remarks.push_back(
        {module.function.location, absl::StrCat("in another order, whole tensors need ", order.peak,
                                                " bytes, not ", OwnOrder(graph).peak)});
  }
  const bool is_tiled = &context.target.FastPool() != &context.target.MainPool();
  const BlockGoal goal = {.least_memory = true,
                          .capacity = order.peak - 1 + (is_tiled ? kTileBytes : 0)};
  if (const std::optional<Remark> reason = TryOneBlock(module, goal, order.peak, context)) {
    context.remarks.push_back(
        {reason->location, "no tensor is laid over another: " + reason->text});
    const bool tiler_ends_buffers = TilerEndsBuffers(module.function.body.ops);
    Reorder(module.function, graph, order);
    if (!tiler_ends_buffers) EndBuffersAfterLastUse(module, context);
  }
}

}  // namespace

absl::Status Shrink(Module& module, PassContext& context) {
  OpenTimeLoops(module, context.target);
  ShrinkNodes(module, context);
  CloseTimeLoops(module.function);
  return absl::OkStatus();
}

bool ShrinkToFit(Module& module, PassContext& context) {
  if (WhyNotShrinkable(module.function, context.target)) return false;
  const Graph graph = ReadGraph(module, context);
  const int64_t room = RoomForTensors(graph, context.target);
  int64_t all_pools = room;
  for (const Pool& pool : context.target.pools) {
    if (&pool != &context.target.MainPool() && pool.HasWorkspace()) all_pools += pool.size;
  }
  const int64_t whole_peak = OwnOrder(graph).peak;
  return whole_peak > all_pools && !TryOneBlock(module, {.capacity = room}, whole_peak, context);
}

}  // namespace sluice::planner
