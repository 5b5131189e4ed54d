// Follows one copy forwards along every path, until a wait retires it. In a block of threads it
// goes on to the barrier after that, and follows the accesses of other ops to theirs.

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/check/proof/proof.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"

namespace sluice::check {
namespace {

constexpr int64_t kUncommitted = -1;
// This thread has done its part, but another may not have. It is the oldest age, so whatever
// disturbs an op of this age also disturbs a copy that is still running.
constexpr int64_t kAwaitsBarrier = INT64_MAX;
constexpr int64_t kFirstWaitCount = 4;
// For one question of an attempt that ignores waits.
constexpr int64_t kAttemptSteps = 30'000'000;
constexpr int64_t kMaxUnrolledGroups = 4 * kMaxStages;

// For each age, the condition under which the copy is still running at that age. Its age is the
// number of groups committed after its own, and `wait q, n` retires the ages from n up. After the
// copy, `commit` and `if %c { commit }`, this is {0: !%c, 1: %c}; `wait q, 1` leaves {0: !%c}.
using RunningByAge = std::map<int64_t, Formula>;

// Null unless the execution is in a grid whose barriers are checked.
const Op* BlockLoopAround(const Places& places, const Execution& execution) {
  for (size_t depth = 0; depth + 1 < execution.levels.size(); ++depth) {
    const Op& around = execution.levels[depth].op();
    if (around.kind == OpKind::kParallel) return places.BlockLoopOf(around);
  }
  return nullptr;
}

class RaceProof {
 public:
  // It takes no account of a wait whose count is above `largest_wait`, which can only keep the copy
  // running for longer.
  RaceProof(Proof& proof, const Execution& start, int64_t largest_wait)
      : proof_(proof),
        algebra_(proof.algebra),
        start_(start),
        is_async_(start.op()->kind == OpKind::kCopyAsync),
        block_loop_(BlockLoopAround(proof.places, start)),
        queue_(is_async_ ? QueueOf(*start.op()) : 0),
        largest_wait_(largest_wait) {}

  absl::Status Prove();

 private:
  absl::Status VisitOps(const Region& region, size_t from, Environment* env, RunningByAge& running);
  absl::Status VisitOp(const Op& op, Environment* env, RunningByAge& running);
  // Enters a `for` at this iteration, or an `if`.
  absl::Status Enter(const Op& op, Environment* env, const Term& iteration, RunningByAge& running);
  absl::Status Branch(const Op& op, Environment* env, RunningByAge& running);
  absl::Status Loop(const Op& loop, Environment* parent, Term iteration, RunningByAge& running);
  absl::Status Access(const Op& op, Environment* env, const RunningByAge& running);
  void Commit(RunningByAge& running);
  void Wait(const Op& wait, RunningByAge& running);

  // An attempt that ignores waits is only a shortcut, so a hard question ends the attempt and not
  // the proof.
  bool Possible(Formula a, Formula b = Formula::True()) {
    const bool ignores_waits = largest_wait_ < proof_.outline.LargestWait(queue_);
    return ignores_waits ? !proof_.RuledOut(algebra_.And(a, b), kAttemptSteps)
                         : proof_.Possible(a, b);
  }
  bool Matters(const Op& op);
  RunningByAge Where(const RunningByAge& running, Formula condition);
  void Add(const RunningByAge& more, RunningByAge& running);
  Formula AtAnyAge(const RunningByAge& running);
  // Drops the cases in which no wait has retired it, unless one is possible.
  bool RuleOutRunning(RunningByAge& running);
  // Describes the copy in the example that the solver has just found.
  RunningCopy Example(const Point& point);

  Proof& proof_;
  Algebra& algebra_;
  const Execution& start_;
  bool is_async_;
  const Op* block_loop_;
  int64_t queue_;
  int64_t largest_wait_;
  std::vector<Point> points_;  // In each view, from the last: a copy's destination is first.
  std::vector<std::pair<MissedWait, Formula>> missed_waits_;
  // What has been factored out of every Running inside the current blocks.
  Formula context_ = Formula::True();
  int64_t changes_ = 0;  // How often the walk has aged or retired the copy.
};

absl::Status RaceProof::Prove() {
  const std::vector<View>& views = start_.op()->views;
  for (auto view = views.rbegin(); view != views.rend(); ++view) {
    if (!proof_.places.IsSharedByThreads(view->buffer)) continue;
    points_.push_back(proof_.geometry.AnyByteOf(proof_.geometry.BoxOf(*view, start_.env())));
  }
  if (points_.empty()) return absl::OkStatus();
  RunningByAge running = is_async_ ? Where({{kUncommitted, start_.facts}},
                                           proof_.geometry.BoxOf(views[0], start_.env()).nonempty)
                                   : RunningByAge{{kAwaitsBarrier, start_.facts}};
  for (size_t depth = start_.levels.size(); depth-- > 0 && !running.empty();) {
    const Execution::Level& level = start_.levels[depth];
    SLUICE_RETURN_IF_ERROR(VisitOps(*level.region, level.index + 1, level.env, running));
    if (depth == 0) break;
    for (const Point& point : points_) {
      if (proof_.outline[point.view->buffer].region != level.region ||
          proof_.places[point.view->buffer].starts_written) {
        continue;
      }
      if (!RuleOutRunning(running)) return proof_.findings.EndOfBlock(Example(point));
    }
    const Execution::Level& outer = start_.levels[depth - 1];
    if (outer.op().kind == OpKind::kParallel && !RuleOutRunning(running)) {
      const Site end = proof_.ExampleSite(&outer.op(), nullptr, level.env);
      return proof_.findings.EndOfIteration(end, Example(points_[0]));
    }
    if (&outer.op() == block_loop_) return absl::OkStatus();
    if (!IsLoop(outer.op())) continue;
    SLUICE_RETURN_IF_ERROR(Enter(outer.op(), outer.env, level.env->iteration + 1, running));
  }
  if (RuleOutRunning(running)) return absl::OkStatus();
  const Site exit = proof_.ExampleSite(nullptr, nullptr, proof_.envs.Root());
  return proof_.findings.Return(exit, Example(points_[0]));
}

absl::Status RaceProof::VisitOps(const Region& region, size_t from, Environment* env,
                                 RunningByAge& running) {
  for (size_t i = from; i < region.ops.size() && !running.empty() && proof_.effort.Spend(1); ++i) {
    SLUICE_RETURN_IF_ERROR(VisitOp(region.ops[i], env, running));
  }
  return absl::OkStatus();
}

absl::Status RaceProof::VisitOp(const Op& op, Environment* env, RunningByAge& running) {
  switch (op.kind) {
    case OpKind::kCommit:
      if (QueueOf(op) == queue_) Commit(running);
      return absl::OkStatus();
    case OpKind::kWait:
      if (QueueOf(op) == queue_) Wait(op, running);
      return absl::OkStatus();
    case OpKind::kBarrier:
      changes_ += running.erase(kAwaitsBarrier);
      return absl::OkStatus();
    case OpKind::kIf:
    case OpKind::kFor:
      return Enter(op, env, 0, running);
    case OpKind::kParallel: {
      // A block runs such a loop in turn.
      if (RuleOutRunning(running)) return Enter(op, env, 0, running);
      const Site start = proof_.ExampleSite(&op, nullptr, env);
      return proof_.findings.StartOfLoop(start, Example(points_[0]));
    }
    case OpKind::kAbortIf: {
      const Formula aborts = proof_.envs.Holds(op.scalars[0], env);
      if (!Possible(AtAnyAge(running), aborts)) return absl::OkStatus();
      const Site exit = proof_.ExampleSite(&op, nullptr, env);
      return proof_.findings.Return(exit, Example(points_[0]));
    }
    default:
      return Access(op, env, running);
  }
}

absl::Status RaceProof::Enter(const Op& op, Environment* env, const Term& iteration,
                              RunningByAge& running) {
  if (running.empty() || !Matters(op)) return absl::OkStatus();
  const bool is_single = running.size() == 1;
  const Formula common = is_single ? running.begin()->second : Formula::True();
  RunningByAge inside = running;
  if (is_single) inside.begin()->second = Formula::True();
  const Formula outer_context = std::exchange(context_, algebra_.And(context_, common));
  const int64_t changes = changes_;
  SLUICE_RETURN_IF_ERROR(op.kind == OpKind::kIf ? Branch(op, env, inside)
                                                : Loop(op, env, iteration, inside));
  context_ = outer_context;
  if (changes_ == changes) return absl::OkStatus();
  // Most programs are safe even if no wait under a guard ever runs.
  const bool only_waits = iteration == 0 && !proof_.outline.Inside(op).commits[queue_];
  RunningByAge after;
  for (const auto& [age, when] : inside) {
    Add({{age, only_waits && age != kAwaitsBarrier
                   ? algebra_.And(running.find(age)->second, proof_.Detail(when))
                   : algebra_.And(common, when)}},
        after);
  }
  running = std::move(after);
  return absl::OkStatus();
}

absl::Status RaceProof::Branch(const Op& op, Environment* env, RunningByAge& running) {
  const Formula condition = proof_.envs.Holds(op.scalars[0], env);
  RunningByAge after;
  for (const int branch : {0, 1}) {
    RunningByAge inside = Where(running, branch == 0 ? condition : !condition);
    SLUICE_RETURN_IF_ERROR(VisitOps(op.regions[branch], 0, env, inside));
    Add(inside, after);
  }
  running = std::move(after);
  return absl::OkStatus();
}

// Takes iterations one by one while they can age or retire the copy. It only gets older, and an
// older one retires no later, so one arbitrary iteration at the age it has by then stands for the
// rest.
absl::Status RaceProof::Loop(const Op& loop, Environment* parent, Term iteration,
                             RunningByAge& running) {
  Environments& envs = proof_.envs;
  const Outline::Contents& contents = proof_.outline.Inside(loop);
  const bool may_age = running.begin()->first != kAwaitsBarrier;
  int64_t left =
      may_age && contents.commits[queue_] ? std::min(largest_wait_, kMaxUnrolledGroups) + 1 : 0;
  if (contents.waits[queue_]) left += may_age && block_loop_ != nullptr ? 2 : 1;
  if (contents.nested[queue_]) left += contents.period;
  const std::optional<int64_t> trips = envs.UnrolledTrips(parent, loop);
  if (trips) left = *trips + 1;
  RunningByAge after;
  for (; left > 0 && !running.empty() && !proof_.effort.exhausted(); --left) {
    Environment* env = envs.Iteration(parent, loop, iteration);
    Add(Where(running, envs.EndsAt(env)), after);
    running = Where(running, envs.Runs(env));
    const int64_t changes = changes_;
    SLUICE_RETURN_IF_ERROR(VisitOps(loop.regions[0], 0, env, running));
    iteration = iteration + 1;
    if (!contents.nested[queue_]) {
      if (changes_ == changes && !trips) break;
    } else if (changes_ != changes && contents.commits[queue_]) {
      std::erase_if(running, [&](const auto& entry) {
        return proof_.RuledOut(algebra_.And(context_, entry.second));
      });
    }
  }
  if (!running.empty()) {
    Environment* later = envs.AnyIteration(parent, loop);
    const Formula is_later = algebra_.LessEqual(iteration, later->iteration);
    RunningByAge inside = Where(running, algebra_.And(is_later, envs.Runs(later)));
    const int64_t changes = changes_;
    SLUICE_RETURN_IF_ERROR(VisitOps(loop.regions[0], 0, later, inside));
    if (changes_ != changes) {
      Add(Where(inside, envs.EndsAt(envs.Iteration(parent, loop, later->iteration + 1))), after);
      running = Where(running, envs.EndsAt(envs.Iteration(parent, loop, iteration)));
    }
    Add(running, after);
  }
  running = std::move(after);
  return absl::OkStatus();
}

absl::Status RaceProof::Access(const Op& op, Environment* env, const RunningByAge& running) {
  const bool frees = op.kind == OpKind::kFree;
  const auto awaits = running.find(kAwaitsBarrier);  // It is the last, if it is there.
  for (const View& view : op.views) {
    for (const Point& point : points_) {
      if (!(Writes(view.mode) || Writes(point.view->mode)) ||
          !proof_.places.ShareBytes(view.buffer, point.view->buffer)) {
        continue;
      }
      if (frees && view.buffer != point.view->buffer) continue;
      const Formula touches =
          frees || proof_.places.AliasThroughSwizzle(view.buffer, point.view->buffer)
              ? Formula::True()
              : proof_.geometry.Contains(proof_.geometry.BoxOf(view, env), point);
      if (touches.IsFalse()) continue;
      const Formula meets = algebra_.And(point.inside, touches);
      if (awaits != running.begin() &&
          Possible(AtAnyAge(RunningByAge(running.begin(), awaits)), meets)) {
        const Site access = proof_.ExampleSite(&op, &view, env);
        return proof_.findings.Race(access, Example(point));
      }
      if (frees || awaits == running.end() || !Possible(AtAnyAge({*awaits}), meets)) continue;
      const Site access = proof_.ExampleSite(&op, &view, env);
      return proof_.findings.MissingBarrier(Example(point).start, access);
    }
  }
  return absl::OkStatus();
}

void RaceProof::Commit(RunningByAge& running) {
  if (running.begin()->first >= largest_wait_) return;
  ++changes_;
  RunningByAge older;
  for (const auto& [age, when] : running) {
    Add({{age < largest_wait_ ? age + 1 : age, when}}, older);
  }
  running = std::move(older);
}

void RaceProof::Wait(const Op& wait, RunningByAge& running) {
  const auto first = running.lower_bound(WaitCount(wait));
  const auto end = running.lower_bound(kAwaitsBarrier);
  const RunningByAge retired(first, end);
  running.erase(first, end);
  if (!retired.empty()) ++changes_;
  for (const auto& [age, when] : running) {
    if (age != kAwaitsBarrier)
      missed_waits_.push_back({{&wait, age}, algebra_.And(context_, when)});
  }
  for (const auto& [age, when] : retired) {
    if (block_loop_ != nullptr) Add({{kAwaitsBarrier, when}}, running);
  }
  proof_.effort.Spend(10 * running.size());
}

bool RaceProof::Matters(const Op& op) {
  const Outline::Contents& contents = proof_.outline.Inside(op);
  if (contents.aborts || contents.forks || contents.commits[queue_] || contents.waits[queue_])
    return true;
  proof_.effort.Spend(contents.touched.size());
  return std::ranges::any_of(contents.touched, [&](ValueId buffer) {
    return std::ranges::any_of(points_, [&](const Point& point) {
      return proof_.places.ShareBytes(buffer, point.view->buffer) &&
             (Writes(point.view->mode) || contents.written.contains(buffer));
    });
  });
}

RunningByAge RaceProof::Where(const RunningByAge& running, Formula condition) {
  RunningByAge narrower;
  for (const auto& [age, when] : running) Add({{age, algebra_.And(when, condition)}}, narrower);
  return narrower;
}

void RaceProof::Add(const RunningByAge& more, RunningByAge& running) {
  proof_.effort.Spend(10 * more.size());
  for (const auto& [age, when] : more) {
    if (when.IsFalse()) continue;
    Formula& all = running.try_emplace(age, Formula::False()).first->second;
    all = algebra_.Or(all, when);
  }
}

Formula RaceProof::AtAnyAge(const RunningByAge& running) {
  Formula any = Formula::False();
  for (const auto& [age, when] : running) any = algebra_.Or(any, when);
  return algebra_.And(context_, any);
}

bool RaceProof::RuleOutRunning(RunningByAge& running) {
  const auto end = running.lower_bound(kAwaitsBarrier);
  if (running.begin() != end && Possible(AtAnyAge(RunningByAge(running.begin(), end))))
    return false;
  running.erase(running.begin(), end);
  return true;
}

RunningCopy RaceProof::Example(const Point& point) {
  RunningCopy copy{
      proof_.ExampleSite(start_.op(), point.view, start_.env(), /*with_parameters=*/false)};
  for (const auto& [wait, when] : missed_waits_) {
    if (proof_.solver.Holds(when) == true) copy.wait = wait;
  }
  return copy;
}

}  // namespace

absl::Status ProveNoRace(Proof& proof, const Execution& execution) {
  if (execution.op()->kind != OpKind::kCopyAsync) {
    if (BlockLoopAround(proof.places, execution) == nullptr) return absl::OkStatus();
    return RaceProof(proof, execution, proof.outline.LargestWait(0)).Prove();
  }
  const int64_t queue = QueueOf(*execution.op());
  const int64_t largest = proof.outline.LargestWait(queue);
  const bool in_nest = std::ranges::any_of(execution.levels, [&](const Execution::Level& level) {
    return level.op().kind == OpKind::kFor && proof.outline.Inside(level.op()).nested[queue];
  });
  // There the work grows steeply with the counts, and few copies need the loosest waits.
  const int64_t end = in_nest ? std::min(largest, kMaxUnrolledGroups) : 0;
  for (int64_t count = kFirstWaitCount; count < end; count *= 4) {
    if (RaceProof(proof, execution, count).Prove().ok()) return absl::OkStatus();
  }
  return RaceProof(proof, execution, largest).Prove();
}

}  // namespace sluice::check
