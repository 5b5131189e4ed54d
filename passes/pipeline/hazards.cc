// A short loop with a constant trip count is followed through every iteration. In any other, copies
// from before the loop are followed through its first iterations, and copies that it starts through
// the iterations after an arbitrary one; those still running then are taken to meet every later
// one.
// Carried values and the results of `if` count as unknown, since the checker may not know them
// either.

#include "passes/pipeline/hazards.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/analysis/footprint.h"
#include "core/analysis/scope.h"
#include "core/analysis/walk.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "passes/pipeline/marks.h"

namespace sluice {
namespace {

constexpr int64_t kMaxUnrolledOps = 20'000;
// A nest's ops may be visited this many times over. After that, one arbitrary iteration stands for
// each of its loops.
constexpr int64_t kMaxVisits = 100;
constexpr int64_t kQuestionsPerOp = 4;
// Each loop that a copy outlives can split it into a case for each trip count.
constexpr int kMaxSplits = 2;

// The source or the destination of a copy that may be running. A wait with count n retires it if
// its age is above n:
//
//   copy.async q0 %a[0] -> %x[0]     age 0
//   commit q0                        age 1
//   copy.async q0 %a[1] -> %x[1]
//   commit q0                        age 2, so a read of %x[0] needs `wait q0, 1`
struct RunningAccess {
  ValueId storage = -1;
  int32_t queue = 0;
  int64_t age = 0;     // The fewest commits of its queue since it started.
  int64_t origin = 0;  // The id that it had before any split.
  int64_t id = 0;
  int splits = 0;
  std::shared_ptr<const Footprint> footprint;
};
using RunningAccesses = std::vector<RunningAccess>;

void Tighten(Waits& waits, int64_t queue, const Wait& need) {
  Wait& wait = waits.try_emplace(queue, need).first->second;
  wait = {std::min(wait.count, need.count), std::min(wait.from, need.from)};
}

std::set<int64_t> QueuesCommittedIn(const Op& loop) {
  std::set<int64_t> queues;
  WalkOp(loop, [&](const Op& op) {
    if (op.kind == OpKind::kCommit) queues.insert(QueueOf(op));
  });
  return queues;
}

// Whether the op only reads and writes, so that one wait before it serves all of it.
bool OnlyAccessesMemory(const Op& op) {
  bool plain = true;
  WalkOp(op, [&](const Op& inner) {
    plain &= !UsesQueue(inner) && inner.kind != OpKind::kAbortIf &&
             inner.kind != OpKind::kParallel && inner.kind != OpKind::kBarrier;
  });
  return plain;
}

// Whether every run of the function takes the same path.
bool IsStatic(const Function& function) {
  bool is_static = std::ranges::all_of(
      function.params, [&](const Param& param) { return function.IsBuffer(param.value); });
  Walk(function.body, [&](const Op& op) {
    is_static &= op.results.empty() || StartsOrEndsBuffer(op) || op.kind == OpKind::kLet;
  });
  return is_static;
}

void Commit(RunningAccesses& running, int64_t queue) {
  for (RunningAccess& access : running) access.age += access.queue == queue ? 1 : 0;
}

void Retire(RunningAccesses& running, int64_t queue, int64_t count) {
  std::erase_if(running, [&](const RunningAccess& f) { return f.queue == queue && f.age > count; });
}

// What may be running after either of two paths.
void Join(RunningAccesses& running, const RunningAccesses& others) {
  running.insert(running.end(), others.begin(), others.end());
  std::ranges::sort(running, {}, [](const RunningAccess& f) { return std::pair(f.id, f.age); });
  running.erase(std::ranges::unique(running, {}, &RunningAccess::id).begin(), running.end());
}

// How many ops one run of the region takes, counting a loop of unknown length as a few iterations.
double UnrolledOps(const Region& region) {
  double ops = 1;
  for (const Op& op : region.ops) {
    const Expr trips = IsLoop(op) ? TripCount(op) : 1;
    ops += 1;
    for (const Region& inner : op.regions) {
      ops += UnrolledOps(inner) * (trips.IsConstant() ? trips.constant() : 4);
    }
  }
  return ops;
}

// A forward dataflow analysis. At each op, the list holds every access that may be running there
// under the waits of `plan`, at the lowest age that it has on any path.
class HazardWalker {
 public:
  HazardWalker(const Function& function, const Buffers& buffers, WaitPlan& plan)
      : function_(function),
        buffers_(buffers),
        plan_(plan),
        scope_(function),
        test_(function),
        is_static_(IsStatic(function)) {}

  WaitPlan Run() {
    RunningAccesses running;
    Follow(function_.body, running, /*drains=*/true);
    return std::move(needed_);
  }

 private:
  // In the innermost loop.
  struct Progress {
    int64_t iteration = 0;  // At least.
    const std::set<int64_t>* committed = nullptr;
  };

  // Nothing may outlast a region that `drains`.
  void Follow(const Region& region, RunningAccesses& running, bool drains = false) {
    std::set<ValueId> live;
    for (const Op& op : region.ops) {
      if (op.kind == OpKind::kAlloc) live.insert(op.results[0]);
      if (op.kind == OpKind::kFree) live.erase(op.views[0].buffer);
      if (&region == &function_.body) steps_left_ = kMaxUnrolledOps + kMaxVisits * CountOps(op);
      Follow(op, running);
    }
    for (const ValueId buffer : live) NeedEnded(&region, buffer, running);
    if (drains) NeedAll(&region, running);
    Apply(&region, running);
  }

  void Follow(const Op& op, RunningAccesses& running) {
    --steps_left_;
    switch (op.kind) {
      case OpKind::kFor:
        return OnlyAccessesMemory(op) ? FollowAccess(op, &op, running) : FollowLoop(op, running);
      case OpKind::kParallel:
        NeedAll(&op, running);
        Apply(&op, running);
        return FollowTasks(op);
      case OpKind::kIf:
        return FollowIf(op, running);
      case OpKind::kCommit:
        return Commit(running, QueueOf(op));
      case OpKind::kWait:
        return Retire(running, QueueOf(op), WaitCount(op));
      case OpKind::kAbortIf:
        return NeedAll(&op, running);
      case OpKind::kFree:
        NeedEnded(&op, op.views[0].buffer, running);
        return Apply(&op, running);
      default:
        return FollowAccess(op, &op, running);
    }
  }

  // Waits for `op` go before `site`.
  void FollowAccess(const Op& op, const Op* site, RunningAccesses& running) {
    test_.Allow(kQuestionsPerOp);
    std::vector<Footprint> footprints;
    CollectFootprints(op, facts_, scope_, footprints);
    for (const Footprint& footprint : footprints) {
      const ValueId storage = buffers_.StorageOf(footprint.view().buffer);
      for (const RunningAccess& access : running) {
        if (access.storage == storage && !IsNeededAlready(site, access) &&
            test_.MayConflict(*access.footprint, footprint)) {
          Need(site, access);
        }
      }
    }
    Apply(site, running);
    if (!starting_ || op.kind != OpKind::kCopyAsync || !op.attributes.Has(attr::kAutoWait)) return;
    for (Footprint& footprint : footprints) {
      running.push_back({.storage = buffers_.StorageOf(footprint.view().buffer),
                         .queue = static_cast<int32_t>(QueueOf(op)),
                         .origin = next_id_,
                         .id = next_id_++,
                         .footprint = std::make_shared<Footprint>(std::move(footprint))});
    }
  }

  void FollowIf(const Op& op, RunningAccesses& running) {
    const Expr condition = scope_.Resolve(op.scalars[0]);
    const std::vector<Op>& then = op.regions[0].ops;
    if (condition.IsConstant()) {
      Follow(op.regions[condition.Is(0) ? 1 : 0], running);
    } else if (op.attributes.Has(attr::kGuard) && then.size() == 1 && op.regions[1].ops.empty() &&
               (IsCopy(then[0]) || OnlyAccessesMemory(then[0]))) {
      // Waiting outside a guard costs nothing, and spares the other path a wait of its own.
      FollowAccess(then[0], &op, running);
    } else {
      RunningAccesses otherwise = running;
      Follow(op.regions[0], running);
      Follow(op.regions[1], otherwise);
      Join(running, otherwise);
    }
    scope_.BindResults(op);
  }

  void FollowLoop(const Op& loop, RunningAccesses& running) {
    const bool starts_copies = starting_ && Contains(loop, OpKind::kCopyAsync);
    if (running.empty() && !starts_copies) return scope_.BindResults(loop);
    const Expr trips = scope_.Resolve(TripCount(loop));
    if (trips.IsConstant() && steps_left_ > 0 &&
        trips.constant() * UnrolledOps(loop.regions[0]) <= kMaxUnrolledOps) {
      return Unroll(loop, trips.constant(), running);
    }

    running = FollowToLoopExit(loop, trips, std::nullopt, std::move(running));
    if (starts_copies) {
      const Expr start = scope_.Unknown();
      RunningAccesses started;
      FollowIteration(loop, start, started);
      Join(running, FollowToLoopExit(loop, trips, start, std::move(started)));
    }
    scope_.BindResults(loop);
  }

  // Each iteration is a program of its own. A few are taken one by one, since the bounds of their
  // loops are then constants.
  void FollowTasks(const Op& loop) {
    if (!starting_ || !Contains(loop, OpKind::kCopyAsync)) return;
    const Expr trips = scope_.Resolve(TripCount(loop));
    const bool are_few =
        trips.IsConstant() && trips.constant() <= kMaxThreads && !in_task_ && steps_left_ > 0;
    const Progress outer = std::exchange(progress_, {});
    const bool was_in_task = std::exchange(in_task_, true);
    const int64_t allowance = steps_left_;
    for (int64_t iteration = 0; iteration < (are_few ? trips.constant() : 1); ++iteration) {
      steps_left_ = allowance;
      facts_.push_back(scope_.BindIteration(loop, are_few ? iteration : scope_.Unknown()));
      RunningAccesses running;
      Follow(loop.regions[0], running, /*drains=*/true);
      facts_.pop_back();
    }
    in_task_ = was_in_task;
    progress_ = outer;
  }

  void Unroll(const Op& loop, int64_t trips, RunningAccesses& running) {
    const std::set<int64_t> committed = QueuesCommittedIn(loop);
    const Progress outer = progress_;
    for (int64_t iteration = 0; iteration < trips; ++iteration) {
      progress_ = {is_static_ ? iteration : 0, &committed};
      scope_.BindIteration(loop, iteration);
      Follow(loop.regions[0], running);
    }
    progress_ = outer;
    scope_.BindResults(loop);
  }

  void FollowIteration(const Op& loop, const Expr& iteration, RunningAccesses& running,
                       const Expr& fact = 1) {
    facts_.push_back(And(scope_.BindIteration(loop, iteration), fact));
    const Progress outer = std::exchange(progress_, {});
    Follow(loop.regions[0], running);
    progress_ = outer;
    facts_.pop_back();
  }

  // Follows copies that started in iteration `start`, or before the loop, to the loop's end.
  // Returns those that may still be running, each with what must be true of the trip count for
  // that.
  RunningAccesses FollowToLoopExit(const Op& loop, const Expr& trips,
                                   const std::optional<Expr>& start, RunningAccesses running) {
    const bool was_starting = std::exchange(starting_, false);
    const std::set<int64_t> committed = QueuesCommittedIn(loop);
    int64_t horizon = 0;  // The most iterations after which a slot is used again.
    WalkOp(loop, [&](const Op& op) {
      for (const View& view : op.views) {
        const BufferType& type = function_.TypeOf(view.buffer);
        const Expr slots = type.slots ? type.array.shape[0] : 1;
        horizon = std::max(horizon, slots.IsConstant() ? slots.constant() : 1);
      }
    });
    horizon = std::min(horizon, kMaxStages) + 2;
    const Expr first = start ? *start + 1 : 0;

    // Only the copies on a queue that the loop commits to are followed iteration by iteration: the
    // others have the same age in all.
    const auto ageing = std::ranges::stable_partition(running, [&](const RunningAccess& access) {
      return steps_left_ <= 0 || !committed.contains(access.queue) || access.splits >= kMaxSplits;
    });
    RunningAccesses followed(ageing.begin(), ageing.end());
    running.erase(ageing.begin(), ageing.end());

    RunningAccesses survivors;
    const auto leave_after = [&](int64_t iterations, const RunningAccess& access) {
      const Footprint& footprint = *access.footprint;
      const Expr exits = start ? LessEqual(iterations + 1, trips) : Equal(trips, iterations);
      if (exits.Is(0)) return;
      survivors.push_back(
          Split(access, start ? footprint.Where(start->value(), trips - 1 - iterations)
                              : footprint.Given(exits)));
    };
    int64_t done = 0;
    for (; done < horizon && !followed.empty() && steps_left_ > 0; ++done) {
      steps_left_ -= std::ssize(followed);  // In a deep nest the cases multiply.
      for (const RunningAccess& access : followed) leave_after(done, access);
      FollowIteration(loop, first + done, followed);
    }
    // Any later iteration retires at least as much as one that met these at their present age.
    for (auto [group, from] : {std::pair(&followed, done), std::pair(&running, int64_t{0})}) {
      if (group->empty()) continue;
      RunningAccesses after = *group;
      const Expr any = scope_.Unknown();
      FollowIteration(loop, any, after, LessEqual(first + from, any));
      std::set<int64_t> kept;
      for (const RunningAccess& access : after) kept.insert(access.origin);
      for (const RunningAccess& access : *group) {
        if (kept.contains(access.origin)) {
          survivors.push_back(access);
        } else {
          leave_after(from, access);
        }
      }
    }
    starting_ = was_starting;
    return survivors;
  }

  RunningAccess Split(RunningAccess access, Footprint footprint) {
    access.id = next_id_++;
    ++access.splits;
    access.footprint = std::make_shared<Footprint>(std::move(footprint));
    return access;
  }

  Wait WaitFor(const RunningAccess& access) const {
    // A copy from before the loop need not hold up the iterations before the one that meets it.
    const bool predates_loop =
        progress_.iteration > 0 && !progress_.committed->contains(access.queue);
    return {access.age - 1, predates_loop ? progress_.iteration : 0};
  }

  // Whether the site already needs a wait that covers this access, which spares the conflict test.
  bool IsNeededAlready(const void* site, const RunningAccess& access) const {
    const auto waits = needed_.find(site);
    if (waits == needed_.end()) return false;
    const auto wait = waits->second.find(access.queue);
    const Wait need = WaitFor(access);
    return wait != waits->second.end() && wait->second.count <= need.count &&
           wait->second.from <= need.from;
  }

  void Need(const void* site, const RunningAccess& access) {
    const Wait need = WaitFor(access);
    Tighten(needed_[site], access.queue, need);
    Tighten(plan_[site], access.queue, need);
  }

  void NeedEnded(const void* site, ValueId buffer, const RunningAccesses& running) {
    const ValueId storage = buffers_.StorageOf(buffer);
    for (const RunningAccess& access : running) {
      if (access.storage == storage) Need(site, access);
    }
  }

  void NeedAll(const void* site, const RunningAccesses& running) {
    for (const RunningAccess& access : running) Need(site, access);
  }

  void Apply(const void* site, RunningAccesses& running) const {
    const auto waits = plan_.find(site);
    if (waits == plan_.end()) return;
    for (const auto& [queue, wait] : waits->second) {
      if (wait.from <= progress_.iteration) Retire(running, queue, wait.count);
    }
  }

  const Function& function_;
  const Buffers& buffers_;
  WaitPlan& plan_;
  WaitPlan needed_;
  Scope scope_;
  ConflictTest test_;
  const bool is_static_;
  Progress progress_;
  std::vector<Expr> facts_;  // That the iterations being followed run.
  bool starting_ = true;     // Whether the copies that are met are to be followed too.
  bool in_task_ = false;
  int64_t next_id_ = 0;
  int64_t steps_left_ = 0;
};

}  // namespace

WaitPlan CoverHazards(const Function& function, const Buffers& buffers, WaitPlan& plan) {
  return HazardWalker(function, buffers, plan).Run();
}

}  // namespace sluice
