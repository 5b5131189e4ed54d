#include "passes/pipeline/pipeline.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/analysis/cost.h"
#include "core/analysis/dependences.h"
#include "core/analysis/schedule.h"
#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "passes/pipeline/expand.h"
#include "passes/pipeline/marks.h"
#include "passes/pipeline/step_plan.h"
#include "passes/pipeline/versions.h"

namespace sluice {
namespace {

using Part = ExpandedOp::Part;

// Guards, commits and waits come on top of these.
constexpr int64_t kMaxAddedOps = kMaxOps / 5;

bool IsExpandable(const Op& op) { return HasPins(op) && !Obstacle(op); }

absl::Status CheckSchedule(const Module& module, const Op& loop, const Surroundings& surroundings) {
  const std::vector<Op>& ops = loop.regions[0].ops;
  for (const Op& op : ops) {
    if (op.attributes.Has(attr::kStage) || StartsOrEndsBuffer(op) || op.kind == OpKind::kLet)
      continue;
    return ErrorAt(module, op.location,
                   "this op has no stage, though others in its loop do; run schedule first");
  }
  const Schedule schedule = WrittenSchedule(loop);
  for (const Dependence& dependence : DependencesOf(loop, LocalsFor(loop, schedule, surroundings),
                                                    CountStages(schedule), surroundings)) {
    const bool placed = ops[dependence.from].attributes.Has(attr::kStage) &&
                        ops[dependence.to].attributes.Has(attr::kStage);
    if (placed && !Respects(schedule, dependence)) return IllegalSchedule(module, loop, dependence);
  }
  return absl::OkStatus();
}

// About how many ops expanding the loops in `op` makes of it.
double ExpandedOps(const Op& op) {
  double inside = 0;
  for (const Region& region : op.regions) {
    for (const Op& inner : region.ops) inside += ExpandedOps(inner);
  }
  return 1 + inside * (HasPins(op) ? CountStages(WrittenSchedule(op)) : 1);
}

absl::Status CheckSize(const Module& module) {
  double added = 0;
  for (const Op& op : module.function.body.ops) {
    added += ExpandedOps(op) - CountOps(op);
    if (added <= kMaxAddedOps) continue;
    return ErrorAt(
        module, op.location,
        absl::StrCat("pipelining would add more than ", kMaxAddedOps,
                     " ops to the program; use fewer stages, or on fewer levels of a nest"));
  }
  return absl::OkStatus();
}

// A loop around the present one, or that one itself.
struct NestLevel {
  ValueId index = -1;
  int64_t trips = 1;  // Of all but the outermost.
};

// How many iterations of the last of `levels` have run, modulo `count`.
Expr Version(const std::vector<NestLevel>& levels, int64_t count) {
  Expr ordinal = 0;
  int64_t weight = 1;
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    ordinal = Expr::Value(level->index) * weight + ordinal;
    weight = weight * (level->trips % count) % count;
  }
  return Mod(ordinal, count);
}

// Makes the loop count its iterations from 0, in steps of 1.
void Normalise(Op& loop, Function& function) {
  if (loop.scalars[0].Is(0) && LoopStep(loop) == 1) return;
  Region& body = loop.regions[0];
  const ValueId count = function.AddScalar("iteration");
  const Expr index = loop.scalars[0] + Expr::Value(count) * LoopStep(loop);
  body.ops.insert(body.ops.begin(),
                  MakeLet(std::exchange(body.args[0], count), index, loop.location));
  // Unlike TripCount, this cannot overflow for bounds far apart in the wrong order, or a long step.
  const Expr& from = loop.scalars[LoopStep(loop) > 0 ? 0 : 1];
  const Expr& to = loop.scalars[LoopStep(loop) > 0 ? 1 : 0];
  loop.scalars[1] = Div(Max(to, from) - from - 1, std::abs(LoopStep(loop))) + 1;
  loop.scalars[0] = 0;
  loop.scalars[2] = 1;
}

// What takes the place of a loop.
struct Expansion {
  std::vector<Op> buffers;  // The `alloc` and `constant` ops to put first.
  std::vector<ExpandedOp> pieces;
};

// Where an op of a body runs, once the loops in that body are expanded.
struct Position {
  StageAndCluster place;
  size_t source = 0;  // The op that it came from.
  std::optional<Part> part;
  int64_t order = 0;
};

// With `overlap`, the prologue of an inner loop moves to the stage before that loop's, where it is
// merged with the epilogue for the previous outer iteration.
Schedule Arrange(const std::vector<Position>& positions, bool overlap) {
  Schedule schedule(positions.size());
  std::vector<std::tuple<int64_t, size_t, int64_t, size_t>> keys;
  for (size_t i = 0; i < positions.size(); ++i) {
    const Position& position = positions[i];
    const bool merged = overlap && position.place.stage > 0;
    schedule[i].stage = position.place.stage - (merged && position.part == Part::kPrologue ? 1 : 0);
    keys.emplace_back(position.place.cluster, position.source,
                      merged && position.part != Part::kSteady ? position.order + 1 : 0, i);
  }
  std::ranges::sort(keys);
  for (size_t rank = 0; rank < keys.size(); ++rank)
    schedule[std::get<3>(keys[rank])].cluster = rank;
  return schedule;
}

class Pipeliner {
 public:
  Pipeliner(Module& module, PassContext& context)
      : module_(module),
        function_(module.function),
        context_(context),
        surroundings_(function_),
        costs_(module, context.target, context.Threads()),
        needs_(PlacementNeedsOf(module)),
        queues_(function_, context.target) {}

  absl::Status ExpandAllIn(Region& region) {
    std::vector<Op> ops;
    for (Op& op : region.ops) {
      if (!IsExpandable(op)) {
        for (Region& inner : op.regions) SLUICE_RETURN_IF_ERROR(ExpandAllIn(inner));
        ops.push_back(std::move(op));
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(Expansion expansion, ExpandLoop(std::move(op), {}));
      ops.insert(ops.end(), expansion.buffers.begin(), expansion.buffers.end());
      for (ExpandedOp& piece : expansion.pieces) ops.push_back(std::move(piece.op));
      for (const Op& buffer : expansion.buffers) {
        if (buffer.kind != OpKind::kAlloc) continue;
        ops.push_back(MakeFree(function_, buffer.results[0], buffer.location));
      }
    }
    region.ops = std::move(ops);
    return absl::OkStatus();
  }

 private:
  // A scheduled loop on its way to being expanded.
  struct PendingLoop {
    Op loop;
    std::vector<NestLevel> levels;  // Those whose iterations its versions rotate through.
    std::set<ValueId> locals;
    std::vector<Position> positions;
    std::vector<bool> async;
    std::vector<Op> buffers;
  };

  // The loop's versions go on rotating through the iterations of `around`, so that no more of them
  // are needed to overlap one run of it with the next.
  absl::StatusOr<Expansion> ExpandLoop(Op loop, const std::vector<NestLevel>& around) {
    Normalise(loop, function_);
    PendingLoop pending = {.levels = around, .locals = surroundings_.buffers.LocalTo(loop)};
    pending.levels.push_back(
        {loop.regions[0].args[0], around.empty() ? 1 : TripCount(loop).constant()});
    pending.loop = std::move(loop);
    SLUICE_RETURN_IF_ERROR(ExpandInnerLoops(pending));
    const Schedule schedule = ChooseOverlap(pending);

    std::map<ValueId, int64_t> versions =
        CountVersions(pending.loop, schedule, pending.async, pending.locals);
    if (around.empty()) CapVersions(pending.loop, versions);
    SLUICE_RETURN_IF_ERROR(ApplyVersions(versions, pending));
    const std::vector<int64_t> queues = AssignQueues(schedule, pending);
    const StepPlan plan = PlanStep(pending.loop, schedule, queues);

    for (const Op& op : pending.loop.regions[0].ops) {
      if (StartsOrEndsBuffer(op) && op.kind != OpKind::kFree) pending.buffers.push_back(op);
    }
    for (Op& buffer : pending.buffers) {
      buffer.attributes.Erase(attr::kStage);
      buffer.attributes.Erase(attr::kCluster);
    }
    return Expansion{std::move(pending.buffers), Expand(pending.loop, plan, function_)};
  }

  absl::Status ExpandInnerLoops(PendingLoop& pending) {
    const Schedule schedule = WrittenSchedule(pending.loop);
    const std::vector<bool> async = AsyncOps(pending.loop, costs_);
    std::vector<Op>& body = pending.loop.regions[0].ops;
    std::vector<Op> ops = std::exchange(body, {});
    for (size_t i = 0; i < ops.size(); ++i) {
      const auto append = [&](Op op, std::optional<Part> part, int64_t order) {
        body.push_back(std::move(op));
        pending.positions.push_back({schedule[i], i, part, order});
        pending.async.push_back(async[i]);
      };
      if (!HasPins(ops[i])) {
        for (Region& inner : ops[i].regions) SLUICE_RETURN_IF_ERROR(ExpandAllIn(inner));
        append(std::move(ops[i]), std::nullopt, 0);
        continue;
      }
      const bool rotates = !NeedsSecondSet(ops[i]);
      const std::vector<NestLevel> around = rotates ? pending.levels : std::vector<NestLevel>();
      SLUICE_ASSIGN_OR_RETURN(Expansion inner, ExpandLoop(std::move(ops[i]), around));
      for (Op& buffer : inner.buffers) {
        if (rotates) {
          pending.buffers.push_back(std::move(buffer));
        } else {
          const ValueId id = buffer.results[0];
          if (buffer.kind == OpKind::kAlloc && function_.TypeOf(id).slots)
            pending.locals.insert(id);
          append(std::move(buffer), std::nullopt, 0);
        }
      }
      for (ExpandedOp& piece : inner.pieces) append(std::move(piece.op), piece.part, piece.order);
    }
    return absl::OkStatus();
  }

  Schedule ChooseOverlap(const PendingLoop& pending) {
    const std::vector<Op>& ops = pending.loop.regions[0].ops;
    Schedule schedule = Arrange(pending.positions, /*overlap=*/true);
    const bool any_moved = std::ranges::any_of(pending.positions, [](const Position& position) {
      return position.part == Part::kPrologue && position.place.stage > 0;
    });
    if (any_moved && CountOps(pending.loop) > kMaxBodyOps) {
      schedule = Arrange(pending.positions, /*overlap=*/false);
    } else if (any_moved) {
      for (const Dependence& dependence :
           DependencesOf(pending.loop, pending.locals, CountStages(schedule), surroundings_)) {
        const Position& from = pending.positions[dependence.from];
        const Position& to = pending.positions[dependence.to];
        const bool floats =
            ops[dependence.from].kind == OpKind::kLet || ops[dependence.to].kind == OpKind::kLet;
        if (floats || (!from.part && !to.part) || Respects(schedule, dependence)) continue;
        context_.remarks.push_back(
            {pending.loop.location,
             "the inner loop's first copies depend on earlier work, so they do "
             "not overlap the previous iteration of this loop"});
        schedule = Arrange(pending.positions, /*overlap=*/false);
        break;
      }
    }
    // Stages before the first op would only lengthen the prologue.
    int64_t first = kMaxStages;
    for (size_t i = 0; i < ops.size(); ++i) {
      if (!StartsOrEndsBuffer(ops[i]) && ops[i].kind != OpKind::kLet)
        first = std::min(first, schedule[i].stage);
    }
    for (StageAndCluster& place : schedule) place.stage = std::max<int64_t>(place.stage - first, 0);
    return schedule;
  }

  absl::Status ApplyVersions(const std::map<ValueId, int64_t>& versions, PendingLoop& pending) {
    std::map<ValueId, BufferType> originals;
    for (const auto& [buffer, count] : versions) {
      if (count <= 1) continue;
      BufferType& type = function_.TypeOf(buffer);
      originals[buffer] = type;
      const int64_t pool_align = context_.target.pools[costs_.PoolOf(buffer)].align;
      type = WithVersions(type, count, std::max(needs_[buffer].align, pool_align));
      if (BufferBytes(type).constant() > kMaxBufferBytes) {
        return ErrorAt(module_, pending.loop.location,
                       absl::StrCat(count, " versions of ", NameOf(function_, buffer),
                                    " would take more than ", kMaxBufferBytes, " bytes"));
      }
    }
    WalkMutable(pending.loop.regions[0], [&](Op& op) {
      for (View& view : op.views) {
        const auto original = originals.find(view.buffer);
        if (original == originals.end()) continue;
        const int64_t count = versions.at(view.buffer);
        SelectVersion(view, original->second, count, Version(pending.levels, count));
      }
    });
    return absl::OkStatus();
  }

  // One queue for each stage and direction. Returns each op's, or -1.
  std::vector<int64_t> AssignQueues(const Schedule& schedule, PendingLoop& pending) {
    std::vector<Op>& ops = pending.loop.regions[0].ops;
    std::vector<int64_t> queues(ops.size(), -1);
    std::map<std::pair<int64_t, Direction>, int64_t> taken;
    for (size_t i = 0; i < ops.size(); ++i) {
      if (!pending.async[i]) continue;
      Direction direction = Direction::kIn;
      WalkOp(ops[i], [&](const Op& op) {
        if (IsCopy(op)) direction = costs_.DirectionOf(op);
      });
      const auto [queue, is_new] = taken.try_emplace({schedule[i].stage, direction});
      if (is_new) queue->second = queues_.Next();
      queues[i] = queue->second;
      MakeAsync(ops[i], queues[i]);
    }
    return queues;
  }

  const Module& module_;
  Function& function_;
  PassContext& context_;
  const Surroundings surroundings_;
  const CostModel costs_;
  const std::vector<PlacementNeeds> needs_;
  QueueAllocator queues_;
};

}  // namespace

absl::Status PipelineLoops(Module& module, PassContext& context) {
  if (!context.goals.pipeline) return absl::OkStatus();
  absl::Status status = CheckSize(module);
  const Surroundings surroundings(module.function);
  Walk(module.function.body, [&](const Op& op) {
    if (status.ok() && IsExpandable(op)) status = CheckSchedule(module, op, surroundings);
  });
  SLUICE_RETURN_IF_ERROR(status);

  Function original = module.function;
  SinkLocalBuffers(module.function);
  status = Pipeliner(module, context).ExpandAllIn(module.function.body);
  if (!status.ok()) module.function = std::move(original);
  return status;
}

}  // namespace sluice
