#include "passes/pipeline/prefetch.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "core/analysis/buffers.h"
#include "core/analysis/cost.h"
#include "core/analysis/footprint.h"
#include "core/analysis/scope.h"
#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "passes/pipeline/marks.h"
#include "passes/pipeline/task_loads.h"

namespace sluice {
namespace {

// Costs are estimates, so a load is given this much more time than it should need.
constexpr double kMargin = 1.25;
// The part of the fast pool that is left for the gaps of an imperfect packing.
constexpr int64_t kSlackDivisor = 64;
// How many ops a load may pass, which keeps the pass linear.
constexpr size_t kMaxReach = 400;
constexpr int64_t kQuestionsPerLoad = 16;

bool HasAuthorsAsync(const Function& function) {
  bool found = false;
  Walk(function.body, [&](const Op& op) {
    found |= op.kind == OpKind::kWait || op.kind == OpKind::kBarrier ||
             (op.kind == OpKind::kCopyAsync && !op.attributes.Has(attr::kAutoWait));
  });
  return found;
}

// The copy that `op` is, or guards.
const Op* CopyIn(const Op& op) {
  if (op.attributes.Has(attr::kGuard) && op.kind == OpKind::kIf && op.regions[0].ops.size() == 1 &&
      op.regions[1].ops.empty()) {
    return CopyIn(op.regions[0].ops[0]);
  }
  return IsCopy(op) ? &op : nullptr;
}

// What the regions of one function share.
struct FunctionState {
  FunctionState(Module& module, PassContext& context)
      : function(module.function),
        context(context),
        costs(module, context.target, context.Threads()),
        buffers(function),
        scope(function),
        queues(function, context.target) {}

  const Function& function;
  PassContext& context;
  const CostModel costs;
  const Buffers buffers;
  Scope scope;
  QueueAllocator queues;
  const int64_t load_queue = queues.Next();
  const int64_t store_queue = queues.Next();
  const int64_t task_queue = queues.Next();
};

// For the body of the function, or of a parallel loop. Its buffers may take `room`.
class Prefetcher {
 public:
  Prefetcher(Region& region, PoolBytes room, FunctionState& state)
      : state_(state),
        ops_(region.ops),
        context_(state.context),
        costs_(state.costs),
        buffers_(state.buffers),
        test_(state.function),
        nodes_(ops_.size()),
        live_(costs_.LiveBytes(region)),
        capacity_(std::move(room)) {}

  void Run() {
    Survey();
    ClaimIdleTime();
    for (size_t i = 0; i < ops_.size(); ++i) {
      if (nodes_[i].is_load) MoveLoad(i);
      if (ops_[i].kind == OpKind::kFree) DelayFree(i);
    }
    Rewrite();
  }

 private:
  // The part of an op's idle time that one load has reserved.
  struct Claim {
    size_t op = 0;
    double time = 0;
  };

  struct Node {
    std::vector<Footprint> footprints;
    const Op* copy = nullptr;  // If the op is a copy that the engine makes.
    bool is_load = false;
    bool is_work = false;
    bool forks = false;         // So no copy of the caller's can run beside it.
    double busy = 0;            // The engine's time for the copy.
    double idle = 0;            // The time in which it is free for other copies while the op runs.
    size_t earliest = 0;        // A load cannot start before this op.
    size_t position = 0;        // The op goes just before this one, or stays if that is itself.
    std::vector<Claim> claims;  // Of a load, the nearest first.
    bool is_handed_over = false;      // Tasks make all of the load.
    std::optional<TaskLoader> tasks;  // Of a parallel loop that can make loads.
  };

  void Survey() {
    for (size_t i = 0; i < ops_.size(); ++i) {
      const Op& op = ops_[i];
      Node& node = nodes_[i];
      node.position = i;
      CollectFootprints(op, {}, state_.scope, node.footprints);
      for (const ValueId result : op.results) definitions_[result] = i;
      const PoolBytes inside = costs_.PeakInside(op);
      for (size_t p = 0; p < inside.size(); ++p) live_[i][p] += inside[p];

      const Cost cost = costs_.CostOf(op);
      const Op* copy = CopyIn(op);
      if (copy != nullptr && costs_.EngineCanMake(*copy) &&
          (copy->kind == OpKind::kCopyAsync || !costs_.IsTiny(*copy) ||
           costs_.IsSlowForCore(*copy))) {
        node.copy = copy;
        node.busy = cost.engine;
        node.is_load = costs_.DirectionOf(*copy) == Direction::kIn;
        if (node.is_load) node.earliest = EarliestStart(i);
      } else if (Contains(op, OpKind::kParallel)) {
        node.is_work = node.forks = true;
        node.tasks = TaskLoader::For(ops_[i], costs_);
        if (node.tasks) node.idle = node.tasks->idle();
      } else if (IsWork(op)) {
        node.is_work = true;
        node.idle = IdleTime(op, costs_, 1);
      }
    }
    if (context_.goals.optimize_memory) KeepPeaks();
  }

  void KeepPeaks() {
    for (size_t p = 0; p < capacity_.size(); ++p) {
      int64_t peak = 0;
      for (const PoolBytes& live : live_) peak = std::max(peak, live[p]);
      capacity_[p] = std::min(capacity_[p], peak);
    }
  }

  size_t EarliestStart(size_t load) {
    test_.Allow(kQuestionsPerLoad);
    size_t earliest = load - std::min(load, kMaxReach);
    const auto stay_after = [&](ValueId value) {
      const auto definition = definitions_.find(value);
      if (definition != definitions_.end()) earliest = std::max(earliest, definition->second + 1);
    };
    ForEachScalarUse(ops_[load], stay_after);
    for (const View& view : nodes_[load].copy->views) {
      const auto definition = definitions_.find(view.buffer);
      if (definition != definitions_.end() && IsPlaced(ops_[definition->second].attributes)) {
        stay_after(view.buffer);
      }
    }
    for (size_t i = load; i-- > earliest;) {
      if (Contains(ops_[i], OpKind::kAbortIf) || MayConflict(nodes_[i], nodes_[load])) return i + 1;
    }
    return earliest;
  }

  bool MayConflict(const Node& a, const Node& b) {
    for (const Footprint& x : a.footprints) {
      for (const Footprint& y : b.footprints) {
        if (buffers_.StorageOf(x.view().buffer) == buffers_.StorageOf(y.view().buffer) &&
            test_.MayConflict(x, y)) {
          return true;
        }
      }
    }
    return false;
  }

  // The engine runs copies in order, so loads keep theirs: from the last to the first, each claims
  // the latest idle time that is left. If two loads of 300 cycles follow calls A and B, each idle
  // for 400, the second claims 300 of B, and the first 100 of B and 200 of A.
  void ClaimIdleTime() {
    std::vector<double> idle;
    double stores = 0;
    for (const Node& node : nodes_) {
      if (!node.is_load) stores += node.busy;
      idle.push_back(std::max(0.0, node.idle - stores));
      if (node.is_work) stores = std::max(0.0, stores - node.idle);
    }
    for (size_t load = nodes_.size(); load-- > 0;) {
      Node& node = nodes_[load];
      if (!node.is_load) continue;
      const bool is_bare = node.copy == &ops_[load];
      bool is_past_fork = false;
      double left = node.busy * kMargin;
      for (size_t i = load; left > 0 && i-- > node.earliest;) {
        is_past_fork |= nodes_[i].forks;
        // To start before a loop that keeps the engine busy would only delay that loop.
        if (nodes_[i].idle == 0 || (is_past_fork && !(nodes_[i].tasks && is_bare))) continue;
        const double used = std::min(left, idle[i]);
        idle[i] -= used;
        left -= used;
        node.claims.push_back({i, used});
      }
    }
  }

  // Whether the buffer can also be live while op `i` runs.
  bool Fits(ValueId buffer, size_t i) const {
    const size_t pool = costs_.PoolOf(buffer);
    return live_[i][pool] + costs_.BytesOf(buffer) <= capacity_[pool];
  }

  void Occupy(ValueId buffer, size_t from, size_t to) {
    for (size_t i = from; i < to; ++i) live_[i][costs_.PoolOf(buffer)] += costs_.BytesOf(buffer);
  }

  void MoveLoad(size_t load) {
    Node& node = nodes_[load];
    const size_t wanted = node.claims.empty() ? load : node.claims.back().op;
    std::vector<size_t> definitions;
    for (const View& view : node.copy->views) {
      const auto definition = definitions_.find(view.buffer);
      if (definition != definitions_.end()) definitions.push_back(definition->second);
    }
    for (size_t i = load; i-- > wanted;) {
      const bool fits = std::ranges::all_of(definitions, [&](size_t definition) {
        return ops_[definition].kind != OpKind::kAlloc || nodes_[definition].position <= i ||
               Fits(ops_[definition].results[0], i);
      });
      if (!fits) break;
      if (nodes_[i].is_work) node.position = i;
    }
    if (node.position > wanted) {
      context_.remarks.push_back(
          {ops_[load].location, "there is no room to start this copy early enough to hide it"});
    }
    const size_t start = HandToTasks(load);
    for (const size_t definition : definitions) {
      size_t& position = nodes_[definition].position;
      if (position <= start) continue;
      if (ops_[definition].kind == OpKind::kAlloc) {
        Occupy(ops_[definition].results[0], start, position);
      }
      position = start;
    }
  }

  // A load cannot start before a fork and end after it. So it is cut in proportion to its claims,
  // and the tasks of each loop on the way make a part. The rest starts after the last fork.
  // Returns where the first part starts.
  size_t HandToTasks(size_t load) {
    Node& node = nodes_[load];
    const std::span passed = std::span(nodes_).subspan(node.position, load - node.position);
    if (std::ranges::none_of(passed, &Node::forks)) return node.position;
    std::erase_if(node.claims, [&](const Claim& claim) { return claim.op < node.position; });
    // A part must be worth a descriptor of its own.
    const DmaEngine& engine = context_.target.dma_engines[0];
    double least = 0;
    for (const Claim& claim : node.claims) least = std::max(least, claim.time);
    least = std::min<double>(least, engine.descriptor_cycles + engine.issue_cycles);
    std::erase_if(node.claims, [&](const Claim& claim) { return claim.time < least; });
    std::vector<size_t> loops;
    std::vector<double> times = {0};  // Of the rest, and then of each of those.
    node.position = load;
    for (const Claim& claim : node.claims) {
      if (nodes_[claim.op].tasks) {
        loops.push_back(claim.op);
        times.push_back(claim.time);
      } else {
        times[0] += claim.time;
        node.position = claim.op;
      }
    }
    std::vector<std::optional<Op>> parts = CutCopy(ops_[load], times, state_.function);
    size_t start = node.position;
    for (size_t i = 0; i < loops.size(); ++i) {
      if (!parts[i + 1]) continue;
      nodes_[loops[i]].tasks->Add(*std::move(parts[i + 1]), state_.task_queue);
      start = loops[i];
    }
    node.is_handed_over = !parts[0];
    if (parts[0] && start != node.position) ops_[load].views = std::move(parts[0]->views);
    return start;
  }

  // How long the stores that no work has hidden yet will take, or 0 if none reads the freed buffer.
  double StoreTimeBefore(size_t free) const {
    double time = 0;
    bool reads_buffer = false;
    const size_t first = free - std::min(free, kMaxReach);
    for (size_t i = free; i-- > first;) {
      WalkOp(ops_[i], [&](const Op& op) {
        const bool async = op.kind == OpKind::kCopyAsync || &op == nodes_[i].copy;
        if (!async || costs_.DirectionOf(op) == Direction::kIn) return;
        time += costs_.CostOf(op).engine;
        reads_buffer |= op.views[0].buffer == ops_[free].views[0].buffer;
      });
      if (nodes_[i].is_work) break;
    }
    return reads_buffer ? time : 0;
  }

  // A `free` waits for the copies of its buffer, so it goes after enough work to hide the last
  // store. Where there is no room for that, it at least lets the next loads queue up behind the
  // store.
  void DelayFree(size_t free) {
    const ValueId buffer = ops_[free].views[0].buffer;
    if (IsPlaced(ops_[definitions_.at(buffer)].attributes)) return;
    double left = StoreTimeBefore(free);
    if (left == 0) return;
    size_t position = free;
    for (size_t i = free + 1; left > 0 && i < std::min(ops_.size(), free + kMaxReach) &&
                              !nodes_[i].forks && Fits(buffer, i);
         ++i) {
      if (nodes_[i].is_work) left -= costs_.CostOf(ops_[i]).core;
      if (nodes_[i].is_work || nodes_[i].is_load || ops_[i].kind == OpKind::kCommit)
        position = i + 1;
    }
    Occupy(buffer, free + 1, position);
    nodes_[free].position = position;
  }

  void Rewrite() {
    std::vector<std::vector<size_t>> arrivals(ops_.size() + 1);
    for (size_t i = 0; i < ops_.size(); ++i) {
      if (nodes_[i].position != i) arrivals[nodes_[i].position].push_back(i);
    }
    std::set<int64_t> open;  // The queues with copies that no commit has closed.
    std::vector<Op> ops;
    const auto emit = [&](size_t i) {
      Op& op = ops_[i];
      const Node& node = nodes_[i];
      if (node.is_handed_over) return;
      if (op.kind == OpKind::kCommit && open.erase(QueueOf(op)) == 0) return;
      const bool own_group =
          node.copy != nullptr && (node.copy->kind == OpKind::kCopy || node.position != i);
      if (own_group) {
        MakeAsync(op, node.is_load ? state_.load_queue : state_.store_queue);
        Op commit = MakeCommit(QueueOf(*node.copy), op.location);
        ops.push_back(std::move(op));
        return ops.push_back(std::move(commit));
      }
      WalkOp(op, [&](const Op& inner) {
        if (inner.kind == OpKind::kCopyAsync) open.insert(QueueOf(inner));
      });
      ops.push_back(std::move(op));
    };
    for (size_t i = 0; i <= ops_.size(); ++i) {
      for (const size_t arrival : arrivals[i]) emit(arrival);
      if (i < ops_.size() && nodes_[i].position == i) emit(i);
    }
    ops_ = std::move(ops);
  }

  FunctionState& state_;
  std::vector<Op>& ops_;
  PassContext& context_;
  const CostModel& costs_;
  const Buffers& buffers_;
  ConflictTest test_;
  std::vector<Node> nodes_;
  std::vector<PoolBytes> live_;  // While each op runs.
  PoolBytes capacity_;
  std::map<ValueId, size_t> definitions_;
};

// In the bodies of the region's parallel loops, innermost first. Its buffers may take `room`.
void PrefetchInTasks(Region& region, const PoolBytes& room, FunctionState& state) {
  const std::vector<PoolBytes> live = state.costs.LiveBytes(region);
  for (size_t i = 0; i < region.ops.size(); ++i) {
    Op& op = region.ops[i];
    if (!Contains(op, OpKind::kParallel)) continue;
    PoolBytes left = room;
    for (size_t p = 0; p < left.size(); ++p)
      left[p] = (left[p] - live[i][p]) / state.costs.ConcurrentRuns(op);
    for (Region& inner : op.regions) PrefetchInTasks(inner, left, state);
    if (op.kind == OpKind::kParallel) Prefetcher(op.regions[0], left, state).Run();
  }
}

}  // namespace

absl::Status Prefetch(Module& module, PassContext& context) {
  if (!context.goals.pipeline || context.target.dma_engines.empty()) return absl::OkStatus();
  if (HasAuthorsAsync(module.function)) {
    context.remarks.push_back({module.function.location,
                               "nothing is prefetched: the function has async copies of its own"});
    return absl::OkStatus();
  }
  FunctionState state(module, context);
  const int64_t budget = context.FastPoolBudget();
  const PoolBytes room = state.costs.Capacity(budget - budget / kSlackDivisor);
  PrefetchInTasks(module.function.body, room, state);
  Prefetcher(module.function.body, room, state).Run();
  return absl::OkStatus();
}

}  // namespace sluice
