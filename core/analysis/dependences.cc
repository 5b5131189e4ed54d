#include "core/analysis/dependences.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/analysis/footprint.h"
#include "core/analysis/walk.h"
#include "core/ir/ops.h"

namespace sluice {
namespace {

using Kind = Dependence::Kind;

class ScalarFlow {
 public:
  explicit ScalarFlow(const Op& loop) : ops_(loop.regions[0].ops) {
    for (int32_t i = 0; i < ops_.size(); ++i) {
      for (const ValueId result : ops_[i].results) producers_[result] = i;
    }
    const std::span<const ValueId> carried = CarriedValues(loop);
    for (size_t i = 0; i < carried.size(); ++i) yields_[carried[i]] = loop.regions[0].yields[i];
  }

  // Searches back from the op's operands through `let`s and carried values, nearest first.
  void AddDependences(int32_t user, int64_t stages, std::vector<Dependence>& dependences) const {
    std::deque<std::pair<ValueId, int32_t>> open;
    absl::flat_hash_set<ValueId> seen;
    ForEachScalarUse(ops_[user], [&](ValueId scalar) { open.emplace_back(scalar, 0); });
    const bool look_through = ops_[user].kind != OpKind::kLet;
    const auto add = [&](ValueId scalar, int32_t distance, bool lets) {
      const auto producer = producers_.find(scalar);
      if (producer == producers_.end()) return;
      if ((ops_[producer->second].kind == OpKind::kLet) != lets) return;
      dependences.push_back({producer->second, user, distance, scalar, Kind::kScalar});
    };
    for (const auto& use : open) add(use.first, 0, /*lets=*/true);
    while (!open.empty()) {
      const ValueId scalar = open.front().first;
      const int32_t distance = open.front().second;
      open.pop_front();
      if (distance >= stages || !seen.insert(scalar).second) continue;
      add(scalar, distance, /*lets=*/false);
      if (!look_through) continue;
      if (const auto yield = yields_.find(scalar); yield != yields_.end()) {
        ForEachValue(yield->second, [&](ValueId id) { open.emplace_back(id, distance + 1); });
      } else if (const auto producer = producers_.find(scalar);
                 producer != producers_.end() && ops_[producer->second].kind == OpKind::kLet) {
        ForEachScalarUse(ops_[producer->second],
                         [&](ValueId id) { open.emplace_front(id, distance); });
      }
    }
  }

 private:
  const std::vector<Op>& ops_;
  absl::flat_hash_map<ValueId, int32_t> producers_;
  absl::flat_hash_map<ValueId, Expr> yields_;
};

struct Touch {
  int32_t op;
  Footprint footprint;
};
// In program order, by storage.
using Touches = std::map<ValueId, std::vector<Touch>>;

Touches TouchesOf(const Op& loop, const Expr& runs, const Buffers& buffers, Scope& scope) {
  Touches touches;
  const std::vector<Op>& ops = loop.regions[0].ops;
  for (int32_t i = 0; i < ops.size(); ++i) {
    std::vector<Footprint> footprints;
    CollectFootprints(ops[i], {runs}, scope, footprints);
    for (Footprint& footprint : footprints) {
      touches[buffers.StorageOf(footprint.view().buffer)].push_back({i, std::move(footprint)});
    }
  }
  return touches;
}

// Whether all that conflicts with `later` also conflicts with `earlier`.
bool Subsumes(const Footprint& earlier, const Footprint& later) {
  const View& a = earlier.view();
  const View& b = later.view();
  return earlier.writes() && a.buffer == b.buffer && a.as == b.as && a.subscripts == b.subscripts;
}

void AddConflicts(const std::vector<Touch>& earlier, const std::vector<Touch>& later,
                  int32_t distance, ConflictTest& test, std::vector<Dependence>& dependences) {
  for (size_t j = 0; j < later.size(); ++j) {
    const Touch& to = later[j];
    for (size_t i = distance == 0 ? j : earlier.size(); i-- > 0;) {
      const Touch& from = earlier[i];
      if (distance == 0 && from.op == to.op) continue;
      if (!test.MayConflict(from.footprint, to.footprint)) continue;
      const Kind kind = !from.footprint.writes()          ? Kind::kWriteAfterRead
                        : Reads(to.footprint.view().mode) ? Kind::kReadAfterWrite
                                                          : Kind::kWriteAfterWrite;
      dependences.push_back({from.op, to.op, distance, to.footprint.view().buffer, kind});
      if (Subsumes(from.footprint, to.footprint)) break;
    }
  }
}

void AddMemoryDependences(const Op& loop, const std::set<ValueId>& locals, int64_t stages,
                          const Surroundings& surroundings, std::vector<Dependence>& dependences) {
  Scope scope(&surroundings.scope);
  ConflictTest test(surroundings.function);
  const Expr iteration = scope.Unknown();
  const Touches first =
      TouchesOf(loop, scope.BindIteration(loop, iteration), surroundings.buffers, scope);
  for (const auto& [storage, touches] : first) AddConflicts(touches, touches, 0, test, dependences);

  for (int32_t distance = 1; distance < stages; ++distance) {
    std::vector<Expr> carried;
    for (const Expr& yield : loop.regions[0].yields) carried.push_back(scope.Resolve(yield));
    const Expr runs = scope.BindIteration(loop, iteration + distance);
    for (size_t i = 0; i < carried.size(); ++i) scope.Bind(CarriedValues(loop)[i], carried[i]);
    for (const auto& [storage, touches] : TouchesOf(loop, runs, surroundings.buffers, scope)) {
      if (locals.contains(storage)) continue;
      AddConflicts(first.at(storage), touches, distance, test, dependences);
    }
  }
}

// Whether every `abort_if` of the loop only passes on what a call returned. Any other may be what
// keeps a subscript in bounds.
bool AbortsOnlyOnStatus(const Op& loop) {
  absl::flat_hash_set<ValueId> statuses;
  absl::flat_hash_set<ValueId> used_otherwise;
  std::vector<Expr> conditions;
  WalkOp(loop, [&](const Op& op) {
    if (op.kind == OpKind::kCall) statuses.insert(op.results.begin(), op.results.end());
    if (op.kind == OpKind::kAbortIf) return conditions.push_back(op.scalars[0]);
    ForEachExpr(op, [&](const Expr& expr) {
      ForEachValue(expr, [&](ValueId scalar) { used_otherwise.insert(scalar); });
    });
  });
  return std::ranges::all_of(conditions, [&](const Expr& condition) {
    return condition.kind() == Expr::Kind::kValue && statuses.contains(condition.value()) &&
           !used_otherwise.contains(condition.value());
  });
}

// Ties each op that an abort must not pass to the nearest abort on either side of it.
void AddAbortDependences(const Op& loop, const Buffers& buffers,
                         std::vector<Dependence>& dependences) {
  const std::vector<Op>& ops = loop.regions[0].ops;
  std::vector<int32_t> aborts;
  for (int32_t i = 0; i < ops.size(); ++i) {
    if (Contains(ops[i], OpKind::kAbortIf)) aborts.push_back(i);
  }
  if (aborts.empty()) return;
  const bool may_run_ahead = AbortsOnlyOnStatus(loop);
  for (int32_t i = 0; i < ops.size(); ++i) {
    bool ordered = false;
    WalkOp(ops[i], [&](const Op& op) {
      ordered |= op.kind == OpKind::kAbortIf;
      if (op.kind == OpKind::kFree) return;
      for (const View& view : op.views) {
        const bool caller_sees = buffers.IsParameter(buffers.StorageOf(view.buffer));
        ordered |= !may_run_ahead || (Writes(view.mode) && caller_sees);
      }
    });
    if (!ordered) continue;
    const auto before = std::ranges::lower_bound(aborts, i);
    const auto after = std::ranges::upper_bound(aborts, i);
    const bool first = before == aborts.begin();
    const bool last = after == aborts.end();
    dependences.push_back({first ? aborts.back() : before[-1], i, first, -1, Kind::kAbort});
    dependences.push_back({i, last ? aborts.front() : *after, last, -1, Kind::kAbort});
  }
}

}  // namespace

std::vector<Dependence> DependencesOf(const Op& loop, const std::set<ValueId>& locals,
                                      int64_t stages, const Surroundings& surroundings) {
  std::vector<Dependence> dependences;
  const ScalarFlow flow(loop);
  for (int32_t i = 0; i < loop.regions[0].ops.size(); ++i) {
    flow.AddDependences(i, stages, dependences);
  }
  AddMemoryDependences(loop, locals, stages, surroundings, dependences);
  AddAbortDependences(loop, surroundings.buffers, dependences);
  std::erase_if(dependences, [](const Dependence& d) { return d.from == d.to; });
  return dependences;
}

}  // namespace sluice
