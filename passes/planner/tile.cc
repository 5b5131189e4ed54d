#include "passes/planner/tile.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "passes/planner/buffers.h"
#include "passes/planner/bundle.h"
#include "passes/planner/graph.h"
#include "passes/planner/group.h"
#include "passes/planner/residency.h"
#include "passes/planner/segment.h"
#include "passes/planner/shrink.h"
#include "passes/planner/tiling.h"
#include "passes/planner/time_loops.h"

namespace sluice::planner {
namespace {

void Explain(const Function& function, const Op& call, const CallPlan& plan, PassContext& context) {
  const Target& target = context.target;
  std::vector<std::string> spilled;
  for (size_t i = 0; i < plan.routes.size(); ++i) {
    if (plan.routes[i].spilled) spilled.push_back("%" + function.values[call.views[i].buffer].name);
  }
  if (!spilled.empty()) {
    context.remarks.push_back(
        {call.location, absl::StrCat("no tile of ", absl::StrJoin(spilled, " or "),
                                     " that fits in ", target.FastPool().name, " would pay, so @",
                                     call.name, " computes from ", target.MainPool().name)});
  }
  const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
  const std::vector<int64_t>& share = plan.share.points;
  if (plan.share.tasks > 1) {
    context.remarks.push_back(
        {call.location, absl::StrCat(plan.share.tasks, " tasks share [", absl::StrJoin(axes, ", "),
                                     "], with [", absl::StrJoin(share, ", "), "] each")});
  } else if (context.Threads() > 1) {
    context.remarks.push_back(
        {call.location, absl::StrCat("@", call.name, " stays on one thread: its work is too ",
                                     "small, or cannot be cut so that tasks gain from it")});
  }
  if (plan.loops.empty()) return;
  int64_t tiles = 1;
  for (const int64_t axis : plan.loops) tiles *= DivideUp(share[axis], plan.tile[axis]);
  context.remarks.push_back(
      {call.location,
       absl::StrCat("cut [", absl::StrJoin(share, ", "), "] into ", tiles, " tiles of [",
                    absl::StrJoin(plan.tile, ", "), "], which take ", plan.fast_bytes, " bytes of ",
                    target.FastPool().name, " at depth ", plan.stages)});
}

void AssignPools(Function& function, const std::vector<Buffer>& buffers, const Target& target) {
  for (ValueId id = 0; id < buffers.size(); ++id) {
    const Buffer& buffer = buffers[id];
    if (buffer.kind != Buffer::Kind::kAlloc) continue;
    std::string& pool = function.TypeOf(id).pool;
    if (!pool.empty() || function.body.ops[buffer.definition].attributes.Has(attr::kPools))
      continue;
    pool = buffer.resident ? target.FastPool().name : target.MainPool().name;
  }
}

// What DMA writes leaves the cache. So scratch that several calls share in the main pool lives
// throughout, and no tensor's copy takes its bytes before or after.
void KeepScratchCached(std::vector<Buffer>& buffers, int64_t last_position) {
  for (Buffer& buffer : buffers) {
    if (buffer.movable && buffer.scratch && !buffer.resident &&
        buffer.first_use < buffer.last_use) {
      buffer.first_use = 0;
      buffer.last_use = last_position;
    }
  }
}

bool HasAsyncCopies(const Function& function) {
  bool found = false;
  Walk(function.body, [&](const Op& op) { found |= op.kind == OpKind::kCopyAsync; });
  return found;
}

bool HasTies(const Function& function) {
  const auto tied = [](const auto& owner) { return owner.attributes.Has(attr::kTie); };
  return std::ranges::any_of(function.params, tied) || std::ranges::any_of(function.body.ops, tied);
}

// The module's time loops are open.
void TileNodes(Module& module, PassContext& context) {
  if (!context.target.Streams() && ShrinkToFit(module, context)) return;
  Function& function = module.function;
  const bool trades_memory = context.target.Streams() && !context.goals.optimize_memory;
  if (trades_memory) BundleSmallConstants(module, context);
  Graph graph = ReadGraph(module, context);
  const GroupFinder finder(module, graph);
  const std::vector<Segment> segments = ChooseSegments(module, graph, finder, context);
  for (const Segment& segment : segments) {
    if (segment.group || segment.plans.empty()) continue;
    Explain(function, *graph.nodes[segment.span.first].op, segment.plans[0], context);
  }
  // Without DMA there is nothing to weigh against residency, so plan-memory chooses the pools.
  if (context.target.Streams()) AssignPools(function, graph.buffers, context.target);
  if (trades_memory) KeepScratchCached(graph.buffers, std::ssize(function.body.ops) - 1);
  Rewrite(module, graph, segments, context);
}

}  // namespace

absl::Status Tile(Module& module, PassContext& context) {
  Function& function = module.function;
  if (HasTies(function)) {
    context.remarks.push_back(
        {function.location, "not tiled: its tensors overlay each other, as one block"});
    return absl::OkStatus();
  }
  if (context.Threads() > 1 && HasAsyncCopies(function)) {
    context.remarks.push_back({function.location,
                               "no call is shared among threads: the function has async copies of "
                               "its own, and none may be in flight at a fork"});
    const int64_t threads = std::exchange(context.goals.threads, 1);
    const absl::Status status = Tile(module, context);
    context.goals.threads = threads;
    return status;
  }
  OpenTimeLoops(module, context.target);
  TileNodes(module, context);
  CloseTimeLoops(function);
  return absl::OkStatus();
}

}  // namespace sluice::planner
