#include "passes/pipeline/insert_barriers.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "core/analysis/footprint.h"
#include "core/analysis/scope.h"
#include "core/analysis/walk.h"
#include "core/ir/grid.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

constexpr int64_t kQuestionsPerOp = 4;
// More accesses than this since the last barrier get one, which keeps the pass linear.
constexpr size_t kMaxPending = 512;
constexpr int64_t kMaxPruningSteps = 100'000;

bool OnlyStartsCopies(const Op& op) {
  bool only = true;
  WalkOp(op, [&](const Op& inner) {
    only &= inner.kind == OpKind::kCopyAsync || inner.kind == OpKind::kLet ||
            inner.kind == OpKind::kIf || inner.kind == OpKind::kFor;
  });
  return only;
}

// Moves waits above the copies before them. Each commit that a wait passes takes one from its
// count, so it covers the same groups.
void HoistWaits(Region& loop_body) {
  std::vector<Op>& ops = loop_body.ops;
  for (auto wait = ops.begin(); wait != ops.end(); ++wait) {
    if (wait->kind != OpKind::kWait) continue;
    auto place = wait;
    int64_t count = WaitCount(*wait);
    for (; place != ops.begin(); --place) {
      const Op& before = place[-1];
      if (before.kind == OpKind::kCommit && QueueOf(before) == QueueOf(*wait) && count > 0) {
        --count;
      } else if (!OnlyStartsCopies(before)) {
        break;
      }
    }
    wait->scalars[1] = count;
    std::rotate(place, wait, wait + 1);
  }
}

// What some thread may still be doing, as no barrier has come since.
struct Pending {
  std::vector<Footprint> accesses;
  // A wait covers only its own thread's part of a copy. These are the buffers of all the copies on
  // its queue, and whether each is written.
  std::set<std::pair<ValueId, bool>> waited_for;

  void Add(const Pending& more) {
    accesses.insert(accesses.end(), more.accesses.begin(), more.accesses.end());
    waited_for.insert(more.waited_for.begin(), more.waited_for.end());
  }
};

using Sites = absl::flat_hash_set<const Op*>;

// Finds the ops of one block that need a barrier before them. It works from the inside out, so what
// came before a loop gets one barrier ahead of it at most, and none in each iteration.
class BarrierPlanner {
 public:
  BarrierPlanner(const Function& function, const Target& target)
      : function_(function), target_(target), scope_(function), test_(function) {
    Walk(function.body, [&](const Op& op) {
      if (op.kind != OpKind::kAlloc || !op.attributes.Has(attr::kOffset)) return;
      const int64_t begin = *op.attributes.Int(attr::kOffset);
      places_[op.results[0]] = {begin,
                                begin + BufferBytes(function.TypeOf(op.results[0])).constant()};
    });
  }

  Sites Plan(const Region& block) {
    in_copies_.clear();
    Walk(block, [&](const Op& op) {
      if (op.kind != OpKind::kCopyAsync) return;
      for (const View& view : op.views)
        in_copies_[QueueOf(op)].emplace(view.buffer, Writes(view.mode));
    });
    PlaceIn(block);
    Prune(block);
    return std::exchange(sites_, {});
  }

 private:
  // What becomes of pending work in some ops, on their worst path.
  enum class Fate : uint8_t { kMeetsBarrier, kOutlasts, kConflicts };

  // A barrier that is placed late can make an earlier one needless. The innermost are tried first,
  // as they run most often.
  void Prune(const Region& block) {
    std::vector<const Op*> placed;
    int64_t ops = 0;
    const auto collect = [&](const auto& self, const Region& region) -> void {
      for (const Op& op : region.ops) {
        for (const Region& inner : op.regions) self(self, inner);
      }
      for (const Op& op : region.ops) {
        if (sites_.contains(&op)) placed.push_back(&op);
      }
      ops += std::ssize(region.ops);
    };
    collect(collect, block);
    for (const Op* site : placed) {
      if ((pruning_steps_ -= ops) < 0) return;
      const Sites safe = sites_;
      sites_.erase(site);
      PlaceIn(block);
      if (sites_.size() >= safe.size()) sites_ = safe;
    }
  }

  // These return what the ops leave pending.
  Pending PlaceIn(const Region& region) {
    Pending pending;
    for (const Op& op : region.ops) {
      const Pending own = PlaceIn(op);
      if (pending.accesses.size() > kMaxPending) sites_.insert(&op);
      if (!Passes(pending, op)) pending = {};
      pending.Add(own);
      scope_.BindResults(op);
    }
    return pending;
  }

  Pending PlaceIn(const Op& op) {
    Pending own;
    if (IsLoop(op)) {
      const Expr iteration = scope_.Unknown();
      InIteration(op, iteration, 1, [&] { own = PlaceIn(op.regions[0]); });
      bool outlasts = true;
      const auto carry = [&] {
        outlasts = std::ranges::all_of(op.regions[0].ops,
                                       [&](const Op& inner) { return Passes(own, inner); });
      };
      InIteration(op, iteration + 1, 1, carry);
      const Expr later = scope_.Unknown();
      if (outlasts) InIteration(op, later, Less(iteration + 1, later), carry);
    } else if (op.kind == OpKind::kIf) {
      for (const Region& branch : BranchesOf(op)) own.Add(PlaceIn(branch));
    } else if (op.kind == OpKind::kWait) {
      own.waited_for = in_copies_[QueueOf(op)];
    } else if (op.kind != OpKind::kCopyAsync) {
      own.accesses = FootprintsOf(op);
    }
    return own;
  }

  // Whether `pending` is still so after the op, which gets a barrier if it needs one.
  bool Passes(const Pending& pending, const Op& op) {
    const Fate fate = FateIn(op, pending);
    if (fate == Fate::kConflicts) sites_.insert(&op);
    return fate == Fate::kOutlasts;
  }

  Fate FateIn(const Op& op, const Pending& pending) {
    if (op.kind == OpKind::kBarrier || sites_.contains(&op)) return Fate::kMeetsBarrier;
    Fate fate = Fate::kOutlasts;
    if (IsLoop(op)) {
      InIteration(op, scope_.Unknown(), 1, [&] { fate = FateIn(op.regions[0], pending); });
      const Expr trips = scope_.Resolve(TripCount(op));
      if (!trips.IsConstant() || trips.Is(0)) fate = std::max(fate, Fate::kOutlasts);
    } else if (op.kind == OpKind::kIf) {
      fate = Fate::kMeetsBarrier;
      for (const Region& branch : BranchesOf(op)) fate = std::max(fate, FateIn(branch, pending));
    } else {
      test_.Allow(kQuestionsPerOp);
      for (const Footprint& footprint : FootprintsOf(op)) {
        if (MayConflict(pending, footprint)) return Fate::kConflicts;
      }
    }
    scope_.BindResults(op);
    return fate;
  }

  Fate FateIn(const Region& region, const Pending& pending) {
    for (const Op& op : region.ops) {
      if (const Fate fate = FateIn(op, pending); fate != Fate::kOutlasts) return fate;
    }
    return Fate::kOutlasts;
  }

  // Those that may run.
  std::span<const Region> BranchesOf(const Op& op) const {
    const Expr condition = scope_.Resolve(op.scalars[0]);
    if (!condition.IsConstant()) return op.regions;
    return std::span(op.regions).subspan(condition.Is(0) ? 1 : 0, 1);
  }

  // It does not visit an iteration that is certain not to run.
  void InIteration(const Op& loop, const Expr& iteration, const Expr& fact,
                   absl::FunctionRef<void()> visit) {
    facts_.push_back(And(scope_.BindIteration(loop, iteration), fact));
    if (!facts_.back().Is(0) && !scope_.Resolve(TripCount(loop)).Is(0)) visit();
    facts_.pop_back();
  }

  // Without those of buffers that no two threads share.
  std::vector<Footprint> FootprintsOf(const Op& op) {
    std::vector<Footprint> footprints;
    CollectFootprints(op, facts_, scope_, footprints);
    std::erase_if(footprints, [&](const Footprint& footprint) {
      return target_.ScopeOf(function_.TypeOf(footprint.view().buffer).pool) ==
             Pool::Scope::kThread;
    });
    return footprints;
  }

  bool ShareBytes(ValueId a, ValueId b) const {
    const auto x = places_.find(a);
    const auto y = places_.find(b);
    if (x == places_.end() || y == places_.end()) return a == b;
    return function_.TypeOf(a).pool == function_.TypeOf(b).pool &&
           x->second.first < y->second.second && y->second.first < x->second.second;
  }

  bool MayConflict(const Pending& pending, const Footprint& next) {
    const ValueId buffer = next.view().buffer;
    for (const auto& [other, is_written] : pending.waited_for) {
      if ((is_written || next.writes()) && ShareBytes(buffer, other)) return true;
    }
    return std::ranges::any_of(pending.accesses, [&](const Footprint& earlier) {
      return ShareBytes(buffer, earlier.view().buffer) && test_.MayConflict(earlier, next);
    });
  }

  const Function& function_;
  const Target& target_;
  Scope scope_;
  ConflictTest test_;
  std::map<ValueId, std::pair<int64_t, int64_t>> places_;  // Where each buffer begins and ends.
  std::map<int64_t, decltype(Pending::waited_for)> in_copies_;  // By queue.
  std::vector<Expr> facts_;                                     // That the present iterations run.
  Sites sites_;
  int64_t pruning_steps_ = kMaxPruningSteps;
};

// The ops are still where they were when the sites were found.
void Insert(Region& region, const Sites& sites) {
  std::vector<Op> ops;
  for (Op& op : region.ops) {
    for (Region& inner : op.regions) Insert(inner, sites);
    if (sites.contains(&op)) ops.push_back({.kind = OpKind::kBarrier, .location = op.location});
    ops.push_back(std::move(op));
  }
  region.ops = std::move(ops);
}

}  // namespace

absl::Status InsertBarriers(Module& module, PassContext& context) {
  if (!context.target.HasDevice()) return absl::OkStatus();
  BarrierPlanner planner(module.function, context.target);
  WalkOutermostParallelsMutable(module.function.body, [&](Op& grid) {
    if (grid.attributes.Has(attr::kHasBarriers)) return;
    grid.attributes.Set(attr::kHasBarriers, int64_t{1});
    Region& block = BlockBody(grid);
    WalkMutable(block, [](Op& op) {
      if (op.kind == OpKind::kFor) HoistWaits(op.regions[0]);
    });
    Insert(block, planner.Plan(block));
  });
  return absl::OkStatus();
}

}  // namespace sluice
