#include "passes/schedule/schedule.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/analysis/cost.h"
#include "core/analysis/dependences.h"
#include "core/analysis/schedule.h"
#include "core/analysis/walk.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "passes/schedule/loop_scheduler.h"
#include "passes/schedule/remarks.h"

namespace sluice {
namespace {

// A load that is this many steps ahead keeps the engine busy however short the compute is.
constexpr int64_t kMaxLead = 3;
// What the core spends in each iteration on one async op's slot and group.
constexpr double kBookkeepingCycles = 8;
// Each level of a nest multiplies the code of those inside it.
constexpr int64_t kMaxNestLevels = 3;

void Add(PoolBytes& sum, const PoolBytes& more, int64_t times = 1) {
  for (size_t p = 0; p < sum.size(); ++p) sum[p] += more[p] * times;
}

void Raise(PoolBytes& peak, const PoolBytes& other) {
  for (size_t p = 0; p < peak.size(); ++p) peak[p] = std::max(peak[p], other[p]);
}

// The most scheduled loops that lie one within another, inside `parent`.
int64_t NestLevels(const Op& parent) {
  int64_t levels = 0;
  for (const Region& region : parent.regions) {
    for (const Op& op : region.ops)
      levels = std::max(levels, NestLevels(op) + (HasPins(op) ? 1 : 0));
  }
  return levels;
}

bool HasScheduledChild(const Op& loop) { return std::ranges::any_of(loop.regions[0].ops, HasPins); }

// A loop that a pass made has the location of the call that it runs.
bool IsWrittenByHand(const Op& loop) {
  return loop.location.line > 0 && std::ranges::none_of(loop.regions[0].ops, [&](const Op& op) {
           return op.location.line == loop.location.line;
         });
}

// The depth that the user asks for, by `num_stages` or by pinning an op past stage 0.
absl::StatusOr<std::optional<int64_t>> RequestedStages(const Module& module, const Op& loop) {
  const std::optional<int64_t> stages = loop.attributes.Int(attr::kNumStages);
  int64_t last = 0;
  bool all_pinned = HasPins(loop);
  for (const Op& op : loop.regions[0].ops) {
    const std::optional<int64_t> stage = op.attributes.Int(attr::kStage);
    all_pinned &= stage || StartsOrEndsBuffer(op) || op.kind == OpKind::kLet;
    last = std::max(last, stage.value_or(0));
    if (stages && last >= *stages) {
      return ErrorAt(module, op.location,
                     absl::StrCat("stage ", last, " is past the end of a loop with num_stages = ",
                                  *stages, "; stages count from 0"));
    }
  }
  if (!stages && (all_pinned || last > 0)) return last + 1;
  return stages;
}

class Scheduler {
 public:
  Scheduler(Module& module, PassContext& context)
      : module_(module),
        context_(context),
        surroundings_(module.function),
        costs_(module, context.target, context.Threads()) {}

  absl::Status Run() {
    return Visit(module_.function.body, costs_.Capacity(context_.FastPoolBudget()), false).status();
  }

 private:
  // What each op of a region needs inside it, once its loops are pipelined.
  using Needs = std::vector<PoolBytes>;

  // Schedules inner loops first. `room` is what the buffers outside the region leave free.
  absl::StatusOr<Needs> Visit(Region& region, const PoolBytes& room, bool in_loop) {
    const std::vector<PoolBytes> live = costs_.LiveBytes(region);
    Needs needs(region.ops.size(), PoolBytes(room.size()));
    for (size_t i = 0; i < region.ops.size(); ++i) {
      Op& op = region.ops[i];
      PoolBytes left = room;
      Add(left, live[i], -1);
      const int64_t tasks = costs_.ConcurrentRuns(op);
      for (int64_t& bytes : left) bytes /= tasks;
      for (Region& inner : op.regions) {
        const bool is_loop = op.kind == OpKind::kFor;
        const bool goes_on = in_loop && op.kind != OpKind::kParallel;
        SLUICE_ASSIGN_OR_RETURN(const Needs inner_needs, Visit(inner, left, goes_on || is_loop));
        std::vector<PoolBytes> inner_live = costs_.LiveBytes(inner);
        for (size_t j = 0; j < inner_live.size(); ++j) {
          Add(inner_live[j], inner_needs[j]);
          Raise(needs[i], inner_live[j]);
        }
        if (is_loop) SLUICE_RETURN_IF_ERROR(ScheduleLoop(op, left, inner_needs, in_loop, needs[i]));
      }
      for (int64_t& bytes : needs[i]) bytes *= tasks;
      if (op.kind == OpKind::kParallel) RemarkIfUnpipelined(op);
    }
    return needs;
  }

  void RemarkIfUnpipelined(const Op& parallel) {
    const std::vector<Op>& body = parallel.regions[0].ops;
    if (IsWrittenByHand(parallel) && std::ranges::none_of(body, IsLoop) &&
        std::ranges::any_of(body, IsWork) &&
        std::ranges::count(AsyncOps(parallel, costs_), true) > 0) {
      Say(parallel,
          "the iterations of a parallel loop are not pipelined; to overlap copies with compute, "
          "give each a `for` over several tiles");
    }
  }

  // Updates `need` if the loop gets a schedule.
  absl::Status ScheduleLoop(Op& loop, const PoolBytes& room, const Needs& inner_needs, bool in_loop,
                            PoolBytes& need) {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> requested, RequestedStages(module_, loop));
    const bool pinned = HasPins(loop);
    std::optional<std::string> reason = Obstacle(loop);
    if (!reason && !pinned) reason = WhyLeaveAlone(loop, requested, in_loop);
    RemarkOnSynchronousCopies(loop, costs_, context_.remarks);
    if (reason) return Decline(loop, *reason);

    const auto choose = [&](const std::set<ValueId>& more_locals) {
      Choice choice = {.requested = requested, .locals = surroundings_.buffers.LocalTo(loop)};
      choice.locals.insert(more_locals.begin(), more_locals.end());
      return ChooseDepth(loop, room, inner_needs, in_loop, std::move(choice));
    };
    const std::set<ValueId> shared = surroundings_.buffers.SharedBy(loop);
    SLUICE_ASSIGN_OR_RETURN(Choice choice, choose(shared));
    const std::optional<std::string> shortage = choice.shortage;
    if (shortage && !shared.empty()) {
      SLUICE_ASSIGN_OR_RETURN(choice, choose({}));
    }
    if (choice.shortage) return Decline(loop, *choice.shortage);

    std::string limit = "it has no use for more";
    for (const int32_t op : choice.proposal.held_back) {
      if (loop.regions[0].ops[op].attributes.Has(attr::kStage)) continue;
      limit = shortage.value_or(WhyHeldBack(loop.regions[0].ops[op], choice.locals, surroundings_));
      Say(loop.regions[0].ops[op], "this copy is not overlapped: " + limit);
    }
    if (choice.full_pool)
      limit = context_.target.pools[*choice.full_pool].name + " has no room for more";
    if (!choice.proposal.overlaps && !pinned) {
      return Decline(loop,
                     shortage.value_or("its dependences leave no copy to run beside compute"));
    }

    Write(choice.proposal.schedule, loop);
    need = choice.bytes;
    Conclude(loop, Explain(choice, loop, module_.function, costs_, context_.target));
    const int64_t stages = CountStages(choice.proposal.schedule);
    WarnIfShallow(loop, stages, absl::StrCat("gets ", stages, ": ", limit));
    return absl::OkStatus();
  }

  // Fills in `choice` for the depth that is wanted, or else the deepest that fits.
  absl::StatusOr<Choice> ChooseDepth(const Op& loop, const PoolBytes& room,
                                     const Needs& inner_needs, bool in_loop, Choice choice) const {
    const bool pinned = HasPins(loop);
    const std::optional<int64_t> requested = choice.requested;
    LoopScheduler scheduler(module_, loop, choice.locals, surroundings_, costs_);
    choice.cost = IterationCost(loop, scheduler.async());
    const int64_t fewest = pinned && !requested ? scheduler.FewestStages() : 2;
    const int64_t wanted =
        requested ? *requested : std::max(StagesToHide(loop, scheduler, choice.cost), fewest);
    const std::set<ValueId> shared = surroundings_.buffers.SharedBy(loop);
    for (int64_t stages = wanted;; --stages) {
      SLUICE_ASSIGN_OR_RETURN(choice.proposal, scheduler.Propose(stages));
      Measure(loop, scheduler, inner_needs, in_loop, choice);
      const auto full = std::ranges::mismatch(choice.bytes, room, std::less_equal<>()).in1;
      if (full == choice.bytes.end()) return choice;
      // A depth that is asked for holds even if it will not fit, unless it would multiply a buffer
      // that the author chose to share.
      const bool copies_shared = std::ranges::any_of(
          shared, [&](ValueId buffer) { return choice.versions.contains(buffer); });
      if (requested && (pinned || !copies_shared)) return choice;
      choice.full_pool = full - choice.bytes.begin();
      if (stages > fewest) continue;
      if (pinned) return choice;
      choice.shortage = absl::StrCat("its versions would take ", *full, " bytes of ",
                                     context_.target.pools[*choice.full_pool].name, ", and ",
                                     std::max<int64_t>(room[*choice.full_pool], 0), " are free");
      return choice;
    }
  }

  std::optional<std::string> WhyLeaveAlone(const Op& loop, std::optional<int64_t> requested,
                                           bool in_loop) const {
    if (requested == 1) return "num_stages is 1";
    if (!Contains(loop, OpKind::kCopy)) return "it has no copy to overlap";
    const std::vector<bool> async = AsyncOps(loop, costs_);
    const int64_t copies = std::ranges::count(async, true);
    if (copies == 0 && !HasScheduledChild(loop)) {
      if (!costs_.HasEngine()) return "the target has no DMA engine";
      return "each of its copies stays synchronous";
    }
    if (requested) return std::nullopt;

    if (in_loop && !IsWork(loop) && !Contains(loop, OpKind::kAlloc)) {
      return "it only copies, so the loop around it schedules it as one copy";
    }
    const Expr trips = surroundings_.scope.Resolve(TripCount(loop));
    if (trips.IsConstant() && trips.constant() < 2) return "it runs at most once";
    if (const int64_t levels = NestLevels(loop); levels >= kMaxNestLevels) {
      return absl::StrCat(levels, " levels inside it are pipelined already");
    }
    for (const Op& inner : loop.regions[0].ops) {
      if (NeedsSecondSet(inner) && std::ranges::any_of(inner.regions[0].ops, NeedsSecondSet)) {
        return "the innermost loop's buffers would double again; num_stages = 2 asks for that";
      }
    }
    const Cost cost = IterationCost(loop, async);
    if (!HasScheduledChild(loop) &&
        std::min(cost.core, cost.engine) <= kBookkeepingCycles * copies) {
      return "overlap would save fewer cycles than it takes to track the copies";
    }
    return std::nullopt;
  }

  // The core's time for all of an iteration, and the engine's for its async ops.
  Cost IterationCost(const Op& loop, const std::vector<bool>& async) const {
    Cost sum;
    for (size_t i = 0; i < async.size(); ++i) {
      const Cost cost = costs_.CostOf(loop.regions[0].ops[i]);
      sum.core += cost.core;
      if (async[i] || HasPins(loop.regions[0].ops[i])) sum.engine += cost.engine;
    }
    return sum;
  }

  // A load can queue behind all of an iteration's copies, so it starts that much compute ahead.
  int64_t StagesToHide(const Op& loop, const LoopScheduler& scheduler, const Cost& cost) const {
    const double steps = HasScheduledChild(loop) ? 1 : cost.engine / std::max(cost.core, 1.0);
    const auto lead = static_cast<int64_t>(std::clamp<double>(std::ceil(steps), 1, kMaxLead));
    int64_t stages = std::min(1 + lead * scheduler.longest_chain(), kMaxStages);
    const Expr trips = surroundings_.scope.Resolve(TripCount(loop));
    if (trips.IsConstant()) stages = std::min(stages, trips.constant());
    return std::max<int64_t>(stages, 2);
  }

  // Counts the versions of the choice's schedule, and the bytes that the loop then allocates.
  void Measure(const Op& loop, const LoopScheduler& scheduler, const Needs& inner_needs,
               bool in_loop, Choice& choice) const {
    const Schedule& schedule = choice.proposal.schedule;
    const std::set<ValueId> shared = surroundings_.buffers.SharedBy(loop);
    choice.versions =
        CountVersions(loop, schedule, scheduler.async(), LocalsFor(loop, schedule, surroundings_));
    if (!in_loop) CapVersions(loop, choice.versions);
    choice.bytes.assign(context_.target.pools.size(), 0);
    // A buffer's first version is counted below, or is live around the loop. A shared one stays
    // there.
    for (const auto& [buffer, count] : choice.versions) {
      const int64_t more = shared.contains(buffer) ? count : count - 1;
      choice.bytes[costs_.PoolOf(buffer)] += more * costs_.BytesOf(buffer);
    }
    const std::vector<Op>& ops = loop.regions[0].ops;
    PoolBytes passing(choice.bytes.size());
    for (size_t i = 0; i < ops.size(); ++i) {
      if (ops[i].kind == OpKind::kAlloc) {
        choice.bytes[costs_.PoolOf(ops[i].results[0])] += costs_.BytesOf(ops[i].results[0]);
      } else if (HasPins(ops[i])) {
        Add(choice.bytes, inner_needs[i], NeedsSecondSet(ops[i]) ? 2 : 1);
      } else {
        Raise(passing, inner_needs[i]);
      }
    }
    Add(choice.bytes, passing);
  }

  static void Write(const Schedule& schedule, Op& loop) {
    for (size_t i = 0; i < schedule.size(); ++i) {
      Attributes& attributes = loop.regions[0].ops[i].attributes;
      if (!attributes.Has(attr::kStage)) attributes.Set(attr::kStage, schedule[i].stage);
      if (!attributes.Has(attr::kCluster)) attributes.Set(attr::kCluster, schedule[i].cluster);
    }
  }

  absl::Status Decline(const Op& loop, const std::string& reason) {
    Conclude(loop, "not pipelined: " + reason);
    WarnIfShallow(loop, 1, "is not pipelined: " + reason);
    return absl::OkStatus();
  }

  void Conclude(const Op& loop, std::string verdict) {
    context_.remarks.push_back({loop.location, std::move(verdict), Remark::Kind::kLoop});
  }

  void WarnIfShallow(const Op& loop, int64_t stages, const std::string& outcome) {
    const int64_t asked = loop.attributes.Int(attr::kNumStages).value_or(1);
    if (stages >= asked || !IsWrittenByHand(loop)) return;
    context_.remarks.push_back(
        {loop.location, absl::StrCat("this loop asks for ", asked, " stages, and ", outcome),
         Remark::Kind::kWarning});
  }

  void Say(const Op& op, std::string text) {
    context_.remarks.push_back({op.location, std::move(text)});
  }

  Module& module_;
  PassContext& context_;
  const Surroundings surroundings_;
  const CostModel costs_;
};

}  // namespace

absl::Status ScheduleLoops(Module& module, PassContext& context) {
  if (!context.goals.pipeline) return absl::OkStatus();
  return Scheduler(module, context).Run();
}

}  // namespace sluice
