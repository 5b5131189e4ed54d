#include "passes/planner/segment.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/views.h"
#include "passes/planner/group_loop.h"
#include "passes/planner/loops.h"

namespace sluice::planner {
namespace {

// To tell whether a member has a band in this tick, or to start a move within a ring.
constexpr double kBranchCycles = 8;
// A core copies a unit of its pool's alignment, or a word if that is more, in so many cycles.
constexpr double kAlignedMoveCycles = 2;
constexpr double kUnalignedMoveCycles = 7;
constexpr int64_t kWordBytes = 8;

// To make room in a ring for one band.
double ShiftCycles(const Local& ring, const Pool& pool) {
  const int64_t unit = std::max(pool.align, kWordBytes);
  const int64_t moves = DivideUp(ring.history, ring.band_bytes);
  const bool is_aligned = ring.band_bytes % unit == 0 && ring.history % unit == 0;
  double cycles = kBranchCycles * static_cast<double>(moves) +
                  static_cast<double>(DivideUp(ring.history, unit)) *
                      (is_aligned ? kAlignedMoveCycles : kUnalignedMoveCycles);
  if (std::min(ring.history, ring.band_bytes) < unit) {  // It goes byte by byte.
    cycles += static_cast<double>(2 * ring.history * pool.scalar_access_cycles);
  }
  return cycles;
}

class Rewriter {
 public:
  Rewriter(Module& module, const Graph& graph, const std::vector<Segment>& segments,
           PassContext& context)
      : module_(module),
        function_(module.function),
        ops_(function_.body.ops),
        graph_(graph),
        context_(context),
        starting_(ops_.size()),
        ending_(ops_.size()),
        stand_ins_(graph.buffers.size()) {
    std::iota(stand_ins_.begin(), stand_ins_.end(), 0);
    std::vector<bool> is_local(graph.buffers.size());
    for (const Segment& segment : segments) {
      if (!segment.group) continue;
      for (const Local& local : segment.group->locals) is_local[local.buffer] = true;
    }
    AddScratchRows(segments, is_local);
    for (ValueId id = 0; id < graph.buffers.size(); ++id) {
      const Buffer& buffer = graph.buffers[id];
      if (!(buffer.movable || buffer.IsStaged()) || buffer.first_use < 0 || is_local[id]) continue;
      starting_[buffer.first_use].push_back(id);
      ending_[buffer.last_use].push_back(id);
    }
  }

  std::vector<Op> Run(const std::vector<Segment>& segments) && {
    int64_t position = 0;
    for (const Segment& segment : segments) {
      const std::span<const Node> nodes = graph_.NodesOf(segment.span);
      for (; position < nodes.front().position; ++position) Add(position, position, nullptr);
      Add(position, nodes.back().position, &segment);
      position = nodes.back().position + 1;
    }
    for (; position < std::ssize(ops_); ++position) Add(position, position, nullptr);
    return std::move(body_);
  }

 private:
  // The ops at these positions. Buffers that start among them do so first, and those that end,
  // last.
  void Add(int64_t first, int64_t last, const Segment* segment) {
    for (int64_t position = first; position <= last; ++position) {
      const Op& op = ops_[position];
      for (const ValueId id : starting_[position]) Start(id, op);
      if (op.kind == OpKind::kConstant ||
          (op.kind == OpKind::kAlloc && !graph_.buffers[op.results[0]].movable)) {
        body_.push_back(op);
      }
    }
    if (segment != nullptr) std::ranges::move(Build(*segment), std::back_inserter(body_));
    for (int64_t position = first; position <= last; ++position) {
      const Op& op = ops_[position];
      if (op.kind == OpKind::kFree) body_.push_back(op);
      for (const ValueId id : ending_[position])
        body_.push_back(MakeFree(function_, stand_ins_[id], op.location));
    }
  }

  void Start(ValueId id, const Op& user) {
    if (!graph_.buffers[id].IsStaged()) return body_.push_back(ops_[graph_.buffers[id].definition]);
    const std::string name = function_.values[id].name;
    BufferType type = function_.TypeOf(id);
    type.pool = context_.target.FastPool().name;
    context_.remarks.push_back(
        {user.location, absl::StrCat("%", name, " is copied once, and stays in ", type.pool,
                                     " for the calls that use it")});
    stand_ins_[id] = function_.AddBuffer(name + "_staged", std::move(type));
    body_.push_back(MakeAlloc(stand_ins_[id], user.location));
    body_.push_back(CopyFor(user, WholeView(function_, id, Mode::kIn),
                            WholeView(function_, stand_ins_[id], Mode::kOut)));
  }

  // Scratch that tasks use gets a row for each. It stays one buffer, so that calls go on sharing
  // it.
  void AddScratchRows(const std::vector<Segment>& segments, const std::vector<bool>& is_local) {
    for (const Segment& segment : segments) {
      if (segment.Tasks() == 1) continue;
      for (const ValueId id : graph_.BuffersOf(segment.span)) {
        if (graph_.buffers[id].per_task && !is_local[id])
          rows_[id] = std::max(rows_[id], segment.Tasks());
      }
    }
    for (const auto& [id, rows] : rows_) {
      BufferType& type = function_.TypeOf(id);
      type.array.shape.insert(type.array.shape.begin(), rows);
      type.align = graph_.buffers[id].align;
      type.slots = true;
    }
  }

  std::vector<Op> Build(const Segment& segment) {
    const Expr task = segment.Tasks() > 1 ? Expr::Value(function_.AddScalar("task")) : 0;
    std::vector<Op> nodes;
    for (const Node& node : graph_.NodesOf(segment.span)) {
      for (View& view : nodes.emplace_back(*node.op).views) {
        if (const auto rows = rows_.find(view.buffer); rows != rows_.end()) {
          if (view.as) view.as->shape.insert(view.as->shape.begin(), rows->second);
          view.subscripts.insert(view.subscripts.begin(), {.start = task});
        }
        view.buffer = stand_ins_[view.buffer];
      }
    }
    if (segment.group) return BuildGroupLoop(module_, graph_, segment, nodes, task);
    return segment.plans.empty() ? nodes : BuildLoops(module_, nodes[0], segment.plans[0], task);
  }

  Module& module_;
  Function& function_;
  const std::vector<Op>& ops_;
  const Graph& graph_;
  PassContext& context_;
  std::vector<std::vector<ValueId>> starting_;  // By position.
  std::vector<std::vector<ValueId>> ending_;
  std::vector<ValueId> stand_ins_;   // Each buffer itself, or its staged copy.
  std::map<ValueId, int64_t> rows_;  // Of the scratch that tasks use.
  std::vector<Op> body_;
};

}  // namespace

CallPlan TilingOf(const Member& member, int64_t stages) {
  CallPlan tiling = {.tile = member.banded->axes, .loops = {member.banded->axis}, .stages = stages};
  tiling.tile[member.banded->axis] = member.band;
  return tiling;
}

double GroupOverhead(const Group& group, const Target& target) {
  double cycles = kBranchCycles * static_cast<double>(group.ticks * std::ssize(group.members));
  for (const Local& local : group.locals) {
    if (local.history == 0) continue;
    cycles += static_cast<double>(group.members[local.first].Bands()) *
              ShiftCycles(local, target.FastPool());
  }
  return cycles;
}

void Rewrite(Module& module, const Graph& graph, const std::vector<Segment>& segments,
             PassContext& context) {
  module.function.body.ops = Rewriter(module, graph, segments, context).Run(segments);
}

}  // namespace sluice::planner
