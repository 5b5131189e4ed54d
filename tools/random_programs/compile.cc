#include "tools/random_programs/compile.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/verifier.h"
#include "passes/memory/plan/plan_memory.h"
#include "passes/pipeline/insert_barriers.h"
#include "passes/pipeline/insert_waits.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/prefetch.h"
#include "passes/schedule/schedule.h"

namespace sluice::random_programs {
namespace {

constexpr NamedPass kPasses[] = {{"schedule", ScheduleLoops},
                                 {"pipeline", PipelineLoops},
                                 {"prefetch", Prefetch},
                                 {"insert-waits", InsertWaits},
                                 {"plan-memory", memory::PlanMemory},
                                 {"insert-barriers", InsertBarriers}};
constexpr int kAttempts = 4;
constexpr int64_t kLastStage = 4;

// Stages that rise in program order respect every dependence within an iteration.
void StageInOrder(Region& body, Dice& dice) {
  const bool pins_only = dice.Percent(25);
  const bool later_stages_first = dice.Percent(50);
  int64_t stage = 0;
  for (Op& op : body.ops) {
    op.attributes.Erase(attr::kStage);
    op.attributes.Erase(attr::kCluster);
    if (!pins_only || dice.Percent(30)) {
      op.attributes.Set(attr::kStage, stage);
      op.attributes.Set(attr::kCluster, later_stages_first ? kLastStage - stage : stage);
    }
    if (dice.Percent(IsCopy(op) ? 50 : 15)) {
      stage = std::min(stage + dice.Between(1, 2), kLastStage);
    }
  }
}

void MoveOneOp(Region& body, Dice& dice) {
  Op& op = body.ops[dice.Between(0, body.ops.size() - 1)];
  const int64_t stage = op.attributes.Int(attr::kStage).value_or(0) + dice.Between(-1, 1);
  op.attributes.Set(attr::kStage, std::clamp<int64_t>(stage, 0, kLastStage));
  op.attributes.Set(attr::kCluster, dice.Between(0, kLastStage));
}

// An internal error counts as legal, so that the trial reports it.
bool IsLegal(Module module, int64_t threads) {
  absl::Status status = RunPass(kPasses[0], module, threads);
  if (status.ok()) status = RunPass(kPasses[1], module, threads);
  return !absl::IsInvalidArgument(status);
}

}  // namespace

const Target& TestTarget() {
  static const Target target = [] {
    Target made{.name = "test", .backend = "none", .threads = 4};
    for (const char* pool : {"vtcm", "l2", "ddr"}) {
      made.pools.push_back(
          {.name = pool, .size = 1 << 20, .align = 4, .core = {true, true}, .dma = {true, true}});
    }
    made.pools.back().holds_constants = true;
    made.dma_engines.push_back({.name = "dma",
                                .state_pool = "ddr",
                                .state_bytes = 64,
                                .ring_descriptors = 8,
                                .max_length = 1 << 16,
                                .max_width = 1 << 16,
                                .max_rows = 1 << 16,
                                .max_stride = 1 << 16,
                                .descriptor_cycles = 4,
                                .row_cycles = 100});
    return made;
  }();
  return target;
}

const Target& GridTarget() {
  static const Target target = {.name = "grid",
                                .backend = "none",
                                .pools = {{.name = "shared",
                                           .size = 96 << 10,
                                           .align = 16,
                                           .core = {true, true},
                                           .dma = {.write = true},
                                           .scope = Pool::Scope::kBlock},
                                          {.name = "global",
                                           .size = 1 << 20,
                                           .align = 16,
                                           .core = {true, true},
                                           .dma = {.read = true}}},
                                .dma_engines = {{.name = "dma",
                                                 .max_length = 1 << 16,
                                                 .descriptor_cycles = 4,
                                                 .row_cycles = 100,
                                                 .queues = 1}},
                                .device_triple = "nvptx64"};
  return target;
}

std::span<const NamedPass> Passes() { return kPasses; }

absl::Status RunPass(const NamedPass& pass, Module& module, int64_t threads, const Target& target) {
  PassContext context{.target = target, .goals = {.threads = threads}};
  SLUICE_RETURN_IF_ERROR(pass.run(module, context));
  const absl::Status valid = Verify(module);
  return valid.ok() || absl::IsOutOfRange(valid) ? valid : absl::InternalError(valid.message());
}

Module Specialized(Module module, const std::vector<int64_t>& scalars) {
  Function& function = module.function;
  ValueMap constants;
  for (size_t i = 0; i < scalars.size(); ++i) constants[function.params[i].value] = scalars[i];
  function.params.erase(function.params.begin(), function.params.begin() + scalars.size());
  for (const Param& param : function.params) {
    for (Expr& extent : function.TypeOf(param.value).array.shape) extent = Remap(extent, constants);
  }
  WalkMutable(function.body, [&](Op& op) {
    ForEachExprMutable(op, [&](Expr& expr) { expr = Remap(expr, constants); });
  });
  return module;
}

bool ScheduleAtRandom(Module& module, int64_t threads, Dice& dice) {
  bool kept = false;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Module changed = module;
    // Either start from the scheduler's own answer, or write one.
    const bool nudge = kept || dice.Percent(40);
    if (nudge && !RunPass(kPasses[0], changed, threads).ok()) return kept;
    std::vector<Op*> loops;
    WalkMutable(changed.function.body, [&](Op& op) {
      if (op.kind == OpKind::kFor && !op.regions[0].ops.empty()) loops.push_back(&op);
    });
    if (loops.empty()) return false;
    Op& loop = *dice.OneOf(loops);
    loop.attributes.Erase(attr::kNumStages);
    (nudge ? MoveOneOp : StageInOrder)(loop.regions[0], dice);
    if (!IsLegal(changed, threads)) continue;
    module = std::move(changed);
    kept = true;
  }
  return kept;
}

}  // namespace sluice::random_programs
