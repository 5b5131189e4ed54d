#include "core/analysis/schedule.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/analysis/buffers.h"
#include "core/analysis/walk.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"

namespace sluice {
namespace {

// When an op runs, counted from the start of its iteration.
struct Moment {
  int64_t stage = 0;
  std::pair<int64_t, size_t> order;

  auto operator<=>(const Moment&) const = default;
};

Moment MomentOf(const Schedule& schedule, size_t op) {
  return {schedule[op].stage, {schedule[op].cluster, op}};
}

// When each op of `work`, which is sorted, has run once after `start`.
Moment AfterOneStep(const Moment& start, const std::vector<std::pair<int64_t, size_t>>& work) {
  if (work.empty()) return start;
  const auto next = std::ranges::lower_bound(work, start.order);
  return next == work.begin() ? Moment{start.stage, work.back()}
                              : Moment{start.stage + 1, next[-1]};
}

std::string Label(const Op& op) {
  if (op.kind == OpKind::kCall) return "call of @" + op.name;
  return op.kind == OpKind::kCopy ? "copy" : "`" + std::string(OpName(op)) + "`";
}

}  // namespace

bool HasPins(const Op& loop) {
  if (loop.kind != OpKind::kFor) return false;
  return std::ranges::any_of(loop.regions[0].ops, [](const Op& op) {
    return op.attributes.Has(attr::kStage) || op.attributes.Has(attr::kCluster);
  });
}

Schedule WrittenSchedule(const Op& loop) {
  Schedule schedule;
  for (const Op& op : loop.regions[0].ops) {
    schedule.push_back({op.attributes.Int(attr::kStage).value_or(0),
                        op.attributes.Int(attr::kCluster).value_or(0)});
  }
  return schedule;
}

int64_t CountStages(const Schedule& schedule) {
  int64_t stages = 1;
  for (const StageAndCluster& place : schedule) stages = std::max(stages, place.stage + 1);
  return stages;
}

std::optional<std::string> Obstacle(const Op& loop) {
  std::optional<std::string> obstacle;
  Walk(loop.regions[0], [&](const Op& op) {
    if (UsesQueue(op)) {
      obstacle = "it already has async copies or waits";
    } else if (op.kind == OpKind::kBarrier) {
      obstacle = "it already has barriers";
    } else if (op.kind == OpKind::kParallel) {
      obstacle = "it holds a parallel loop, beside which no copy may run";
    } else if (op.kind == OpKind::kAlloc && IsPlaced(op.attributes)) {
      obstacle = "it allocates a buffer at a fixed place";
    }
  });
  if (CountOps(loop) > kMaxBodyOps) return absl::StrCat("it has more than ", kMaxBodyOps, " ops");
  return obstacle;
}

bool Respects(const Schedule& schedule, const Dependence& dependence) {
  Moment to = MomentOf(schedule, dependence.to);
  to.stage += dependence.distance;
  return MomentOf(schedule, dependence.from) < to;
}

absl::Status IllegalSchedule(const Module& module, const Op& loop, const Dependence& dependence) {
  const Op& from = loop.regions[0].ops[dependence.from];
  const Op& to = loop.regions[0].ops[dependence.to];
  const std::string value = dependence.value < 0 ? "" : NameOf(module.function, dependence.value);
  const auto [uses, makes] = [&]() -> std::pair<std::string, std::string> {
    switch (dependence.kind) {
      case Dependence::Kind::kScalar:
        return {"needs " + value, "computes it"};
      case Dependence::Kind::kReadAfterWrite:
        return {"reads " + value, "writes it"};
      case Dependence::Kind::kWriteAfterRead:
        return {"overwrites " + value, "reads it"};
      case Dependence::Kind::kWriteAfterWrite:
        return {"overwrites " + value, "writes it"};
      case Dependence::Kind::kAbort:
        break;
    }
    return {"runs", "comes first, and one of them may return"};
  }();
  const std::string when = dependence.distance == 0 ? "the same iteration"
                           : dependence.distance == 1
                               ? "the previous iteration"
                               : absl::StrCat("the iteration ", dependence.distance, " back");
  return WithNote(ErrorAt(module, to.location,
                          absl::StrCat("illegal schedule: this ", Label(to), " ", uses,
                                       " before the ", Label(from), " of ", when, " has run")),
                  module, from.location, absl::StrCat("that ", Label(from), " ", makes));
}

std::set<ValueId> LocalsFor(const Op& loop, const Schedule& schedule,
                            const Surroundings& surroundings) {
  std::set<ValueId> locals = surroundings.buffers.LocalTo(loop);
  std::set<ValueId> shared = surroundings.buffers.SharedBy(loop);
  // DependencesOf leaves out dependences that others imply, so iterate until no buffer is added.
  for (size_t known = SIZE_MAX;
       !shared.empty() && std::exchange(known, locals.size()) != locals.size();) {
    for (const Dependence& dependence :
         DependencesOf(loop, locals, CountStages(schedule), surroundings)) {
      if (!Respects(schedule, dependence) && shared.erase(dependence.value) > 0)
        locals.insert(dependence.value);
    }
  }
  return locals;
}

std::vector<bool> AsyncOps(const Op& loop, const CostModel& costs) {
  bool engine_is_busy = !IsWork(loop);  // Then with the copies of other iterations, if no others.
  Walk(loop.regions[0], [&](const Op& op) {
    engine_is_busy |= IsCopy(op) && costs.EngineCanMake(op) && !costs.IsTiny(op);
  });
  std::vector<bool> async;
  for (const Op& op : loop.regions[0].ops) {
    bool worth_it = false;
    bool possible = !IsWork(op) && !Contains(op, OpKind::kCopyAsync);
    WalkOp(op, [&](const Op& inner) {
      possible &= inner.kind != OpKind::kAlloc && !HasPins(inner);
      if (inner.kind != OpKind::kCopy) return;
      possible &= costs.EngineCanMake(inner);
      if (!possible) return;
      // Left synchronous, a tiny copy that needs the engine would wait for all the others.
      worth_it |= !costs.IsTiny(inner) || (engine_is_busy && costs.IsSlowForCore(inner));
    });
    async.push_back(possible && worth_it);
  }
  return async;
}

std::map<ValueId, int64_t> CountVersions(const Op& loop, const Schedule& schedule,
                                         const std::vector<bool>& async,
                                         const std::set<ValueId>& locals) {
  const std::vector<Op>& ops = loop.regions[0].ops;
  std::vector<std::pair<int64_t, size_t>> work;
  for (size_t i = 0; i < ops.size(); ++i) {
    if (IsWork(ops[i])) work.push_back(MomentOf(schedule, i).order);
  }
  std::ranges::sort(work);

  std::map<ValueId, std::pair<Moment, Moment>> lives;
  for (size_t i = 0; i < ops.size(); ++i) {
    const Moment start = MomentOf(schedule, i);
    WalkOp(ops[i], [&](const Op& op) {
      for (const View& view : op.views) {
        if (op.kind == OpKind::kFree || !locals.contains(view.buffer)) continue;
        const bool in_flight = op.kind == OpKind::kCopyAsync || (async[i] && IsCopy(op));
        const Moment end = in_flight && !Writes(view.mode) ? AfterOneStep(start, work) : start;
        auto& [first, last] = lives.try_emplace(view.buffer, start, end).first->second;
        first = std::min(first, start);
        last = std::max(last, end);
      }
    });
  }
  std::map<ValueId, int64_t> versions;
  for (const auto& [buffer, life] : lives) {
    const auto& [first, last] = life;
    versions[buffer] = last.stage - first.stage + (first.order <= last.order ? 1 : 0);
  }
  return versions;
}

void CapVersions(const Op& loop, std::map<ValueId, int64_t>& versions) {
  const Expr trips = TripCount(loop);
  if (!trips.IsConstant()) return;
  for (auto& [buffer, count] : versions) count = std::clamp<int64_t>(trips.constant(), 1, count);
}

bool NeedsSecondSet(const Op& op) { return HasPins(op) && !TripCount(op).IsConstant(); }

}  // namespace sluice
