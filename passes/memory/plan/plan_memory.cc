#include "passes/memory/plan/plan_memory.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/diagnostic.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "passes/memory/pack/algorithms.h"
#include "passes/memory/plan/allocations.h"
#include "passes/memory/plan/blocks.h"
#include "passes/memory/plan/choose_pools.h"
#include "passes/memory/plan/frames.h"
#include "passes/memory/plan/pool_candidates.h"
#include "passes/memory/plan/pool_plan.h"

namespace sluice::memory {
namespace {

constexpr int64_t kStepsForSpeed = 20'000'000;
constexpr int64_t kStepsForMemory = 200'000'000;
constexpr int kMaxRounds = 6;

absl::StatusOr<Packer> FindPacker(const PassContext& context) {
  std::map<std::string, pack::Algorithm> known = context.packers;
  for (const pack::NamedAlgorithm& ours : pack::kAlgorithms)
    known[std::string(ours.name)] = ours.run;
  const auto option = context.options.find(std::string(kAlgorithmOption));
  const std::string name =
      option == context.options.end() ? std::string(pack::kDefaultAlgorithm) : option->second;
  if (!known.contains(name)) {
    const auto name_of = [](std::string* out, const auto& entry) { out->append(entry.first); };
    return absl::InvalidArgumentError(absl::StrCat("there is no packing algorithm '", name,
                                                   "'; there are ",
                                                   absl::StrJoin(known, ", ", name_of)));
  }
  return Packer{name, known[name],
                context.goals.optimize_memory ? kStepsForMemory : kStepsForSpeed};
}

void AddDmaState(Function& function, const Target& target) {
  const bool core_reaches_all = std::ranges::all_of(target.pools, [](const Pool& pool) {
    return !pool.HasWorkspace() || (pool.core.read && pool.core.write);
  });
  bool copies = false;
  bool has_state = false;
  int64_t states = 1;
  Walk(function.body, [&](const Op& op) {
    copies |= IsCopy(op) && !(core_reaches_all && IsMoveWithinBuffer(op));
    has_state |= op.kind == OpKind::kAlloc && op.attributes.Has(attr::kDmaState);
    if (op.kind == OpKind::kParallel &&
        (Contains(op, OpKind::kCopy) || Contains(op, OpKind::kCopyAsync))) {
      states = std::max(states, TasksOf(op));
    }
  });
  if (!copies || has_state || target.dma_engines.empty()) return;
  const DmaEngine& engine = target.dma_engines.front();
  if (engine.state_bytes == 0) return;
  const int64_t bytes =
      (states - 1) * RoundUp(engine.state_bytes, engine.state_align) + engine.state_bytes;
  const ValueId state =
      function.AddBuffer("dma_state", {.array = StaticArray(ElementType::kI8, std::array{bytes}),
                                       .pool = engine.state_pool,
                                       .align = engine.state_align});
  Op alloc = MakeAlloc(state, function.location);
  alloc.attributes.Set(attr::kDmaState, int64_t{1});
  function.body.ops.insert(function.body.ops.begin(), std::move(alloc));
}

// By pool. Live bytes that fit may still not pack; then the pool is offered to fewer of the blocks
// that have a choice, and in the last round to none.
absl::StatusOr<std::vector<PoolPlan>> PlanPools(const std::vector<Block>& blocks,
                                                const Target& target, const Packer& packer) {
  std::vector<int64_t> limits;
  for (const Pool& pool : target.pools) limits.push_back(pool.size);
  std::vector<std::vector<const Block*>> planned(target.pools.size());
  std::vector<PoolPlan> plans(target.pools.size());
  for (int round = 1; round <= kMaxRounds; ++round) {
    const PoolChoice choice = ChoosePools(blocks, target, limits);
    std::vector<std::vector<const Block*>> chosen(target.pools.size());
    for (size_t b = 0; b < blocks.size(); ++b) chosen[choice.pools[b]].push_back(&blocks[b]);
    bool can_improve = false;
    for (size_t p = 0; p < plans.size(); ++p) {
      if (chosen[p] != planned[p]) {
        SLUICE_ASSIGN_OR_RETURN(plans[p], PlanPool(target.pools[p], chosen[p], packer));
      }
      const int64_t excess = plans[p].Bytes() - target.pools[p].size;
      if (excess <= 0) continue;
      limits[p] = round + 1 == kMaxRounds ? -1 : std::min(limits[p], choice.peaks[p]) - excess;
      can_improve |=
          std::ranges::any_of(chosen[p], [](auto* b) { return b->candidates.size() > 1; });
    }
    if (!can_improve) break;
    planned = std::move(chosen);
  }
  return plans;
}

void Explain(const Module& module, int pool_index, const PoolPlan& plan, PassContext& context) {
  const Pool& pool = context.target.pools[pool_index];
  for (const Area* area : {&plan.workspace, &plan.constants}) {
    if (area->blocks.empty()) continue;
    std::string text = absl::StrCat(pool.name, ": ", area->packing.height, " bytes of ");
    if (area == &plan.constants) {
      absl::StrAppend(&text, "constants");
    } else if (area->packing.height == area->packing.lower_bound) {
      absl::StrAppend(&text, "workspace, which is the lower bound");
    } else {
      absl::StrAppend(&text, "workspace, ", area->packing.height - area->packing.lower_bound,
                      " above the lower bound");
    }
    context.remarks.push_back({module.function.location, std::move(text)});
    for (const Block* block : area->blocks) {
      const PoolCandidate& best = block->candidates.front();
      if (best.pool == pool_index) continue;
      context.remarks.push_back(
          {block->members.front().allocation->location,
           absl::StrCat(block->shape.id, " is in ", pool.name, ": ",
                        context.target.pools[best.pool].name, " has no room left for it")});
    }
  }
}

// A parameter that stays the caller's cannot be laid over anything.
absl::Status CheckUnpooledParams(const Module& module, PassContext& context) {
  const Function& function = module.function;
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value) || param.attributes.Has(attr::kState)) continue;
    const bool is_static = BufferBytes(function.TypeOf(param.value)).IsConstant();
    const bool placed = param.attributes.Has(attr::kOffset);
    if (is_static && (placed || context.goals.io_in_pools)) continue;
    const std::string why =
        absl::StrCat(NameOf(function, param.value), " is not in a pool: ",
                     is_static ? "that takes --io-in-pools" : "its size is known only at run time");
    if (placed || param.attributes.Has(attr::kTie)) return ErrorAt(module, param.location, why);
    if (context.goals.io_in_pools) context.remarks.push_back({param.location, why});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PlanMemory(Module& module, PassContext& context) {
  const Target& target = context.target;
  SLUICE_ASSIGN_OR_RETURN(const Packer packer, FindPacker(context));
  SLUICE_RETURN_IF_ERROR(CheckUnpooledParams(module, context));
  WalkOutermostParallelsMutable(module.function.body, [&](Op& loop) {
    loop.attributes.Set(attr::kTasks, TasksOncePlanned(loop, context.Threads()));
  });
  AddDmaState(module.function, target);
  SLUICE_RETURN_IF_ERROR(PlanFrames(module, context, packer));
  std::vector<Allocation> allocations = CollectAllocations(module, context.goals.io_in_pools);
  std::erase_if(allocations,
                [](const Allocation& allocation) { return allocation.parallel_loop != nullptr; });
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Block> blocks, FormBlocks(module, target, allocations));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<PoolPlan> plans, PlanPools(blocks, target, packer));

  std::vector<int64_t> lower_bounds;
  for (int p = 0; p < std::ssize(plans); ++p) {
    const Pool& pool = target.pools[p];
    if (plans[p].Bytes() > pool.size) return OverflowError(module, pool, plans[p]);
    Record(plans[p].workspace, pool, module.function);
    Record(plans[p].constants, pool, module.function);
    Explain(module, p, plans[p], context);
    lower_bounds.push_back(plans[p].workspace.packing.lower_bound);
  }
  module.function.attributes.Set(attr::kLowerBounds, std::move(lower_bounds));
  return CheckCopiesArePossible(module, target);
}

}  // namespace sluice::memory
