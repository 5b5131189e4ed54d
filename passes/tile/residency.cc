#include "passes/tile/residency.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/tile/cache.h"

namespace sluice::tile {
namespace {

constexpr int kImprovementRounds = 3;
// In plans looked up. Only graphs with hundreds of live tensors reach it.
constexpr int64_t kSwapBudget = 1'000'000;

// A top-level op that uses buffers.
struct Step {
  int64_t position = 0;
  const Op* op = nullptr;
  int64_t room = 0;  // What resident tensors leave of the budget.
  int64_t constant_bytes = 0;
  int64_t next_constant_bytes = 0;
  Supply supply = Supply::kLate;
  // By the supply, and by which operands are resident.
  std::map<std::pair<Supply, std::vector<bool>>, std::vector<Plan>> plans;
};

class Chooser {
 public:
  Chooser(const Module& module, const PassContext& context, std::vector<Buffer>& buffers)
      : module_(module), context_(context), buffers_(buffers) {
    const std::vector<Op>& ops = module.function.body.ops;
    for (int64_t position = 0; position < ops.size(); ++position) {
      const Op& op = ops[position];
      if (op.views.empty() && op.regions.empty()) continue;
      steps_.push_back({position, &op, context.FastPoolBudget() - Overhead(op)});
    }
  }

  std::map<int64_t, Plan> Run() {
    if (context_.target.Streams()) {
      ForeseeSupply();
      ChooseResidents();
    }
    std::map<int64_t, Plan> plans;
    for (Step& step : steps_) {
      if (step.op->kind == OpKind::kCall) plans.emplace(step.position, *Best(step).first);
    }
    return plans;
  }

  // Whether, once it has run, resident tensors leave some call less than two thirds of the budget.
  bool IsCrowded() const {
    return std::ranges::any_of(steps_, [&](const Step& s) { return s.room < 2 * PrefetchBytes(); });
  }

  // Of the whole function, once it has run.
  int64_t Cycles() {
    return CyclesDuring({.first_use = 0, .last_use = std::ssize(module_.function.body.ops)});
  }

 private:
  // The bytes of the fast pool that are neither tensors nor tiles.
  int64_t Overhead(const Op& op) const {
    const Pool& fast = context_.target.FastPool();
    int64_t bytes = 0;
    for (const DmaEngine& engine : context_.target.dma_engines) {
      if (engine.state_pool == fast.name) bytes += RoundUp(engine.state_bytes, fast.align);
    }
    if (op.kind == OpKind::kCall) {
      int64_t underread = 0;
      int64_t overread = 0;
      for (const ExternParam* param : ViewParams(*module_.FindExtern(op.name))) {
        underread = std::max(underread, param->underread);
        overread = std::max(overread, param->overread);
      }
      bytes += RoundUp(underread, fast.align) + RoundUp(overread, fast.align);
    }
    for (const Region& region : op.regions) {
      Walk(region, [&](const Op& inner) {
        if (inner.kind != OpKind::kAlloc) return;
        const BufferType& type = module_.function.TypeOf(inner.results[0]);
        if (type.pool == fast.name) bytes += RoundUp(BufferBytes(type).constant(), fast.align);
      });
    }
    return bytes;
  }

  // What prefetch can be expected to hold of later calls' constants.
  int64_t PrefetchBytes() const { return context_.FastPoolBudget() / 3; }

  // What must be fetched for the step: all of a staged constant, once, and parts of the others.
  int64_t ConstantBytes(const Step& step) const {
    int64_t bytes = 0;
    for (const View& view : step.op->views) {
      const Buffer& buffer = buffers_[view.buffer];
      if (buffer.kind != Buffer::Kind::kConstant) continue;
      if (buffer.IsStaged()) {
        bytes += buffer.first_use == step.position ? buffer.bytes : 0;
      } else {
        const Expr part = ViewBytes(LayoutOf(module_.function, view));
        bytes += part.IsConstant() ? RoundUp(part.constant(), context_.target.FastPool().align)
                                   : buffer.bytes;
      }
    }
    return bytes;
  }

  // Runs the engine, fetching only constants, against the core.
  void ForeseeSupply() {
    if (!context_.goals.pipeline) return;
    for (size_t i = 0; i < steps_.size(); ++i) {
      steps_[i].constant_bytes = ConstantBytes(steps_[i]);
      if (i > 0) steps_[i - 1].next_constant_bytes = steps_[i].constant_bytes;
    }
    const DmaEngine& engine = context_.target.dma_engines[0];
    int64_t core_time = 0;
    int64_t engine_time = 0;
    Step* waiting = nullptr;  // The last call that waited, if the engine has been busy since.
    for (Step& step : steps_) {
      if (step.op->kind != OpKind::kCall) continue;
      if (step.constant_bytes > 0) {
        const int64_t earliest = core_time - PrefetchBytes() / engine.bytes_per_cycle;
        if (earliest > engine_time) waiting = nullptr;
        engine_time = std::max(engine_time, earliest) + engine.Cycles(1, step.constant_bytes);
      }
      const bool waits = engine_time > core_time;
      step.supply = waits ? Supply::kLate : Supply::kAhead;
      if (waits && waiting != nullptr) waiting->supply = Supply::kBottleneck;
      if (waits) waiting = &step;
      core_time = std::max(core_time, engine_time) + CallCycles(module_, *step.op);
    }
  }

  std::span<Step> LifeOf(const Buffer& buffer) {
    return {std::ranges::lower_bound(steps_, buffer.first_use, {}, &Step::position),
            std::ranges::upper_bound(steps_, buffer.last_use, {}, &Step::position)};
  }

  void Flip(Buffer& buffer) {
    buffer.resident = !buffer.resident;
    for (Step& step : LifeOf(buffer)) step.room += buffer.resident ? -buffer.bytes : buffer.bytes;
  }

  bool HasRoom(const Buffer& buffer, int64_t bytes) {
    return std::ranges::all_of(LifeOf(buffer), [&](const Step& s) { return s.room >= bytes; });
  }

  // A greedy choice of tensors, smallest first, then local search. Read-only buffers that several
  // calls use enter only by the search, since their copies are not free.
  void ChooseResidents() {
    std::vector<Buffer*> candidates;
    for (Buffer& buffer : buffers_) {
      const bool gains_from_copy =
          buffer.first_use != buffer.last_use && !context_.goals.optimize_memory;
      if (buffer.may_reside && (!buffer.ResidesAsCopy() || gains_from_copy)) {
        candidates.push_back(&buffer);
      }
      if (!buffer.resident) continue;
      for (Step& step : LifeOf(buffer)) step.room -= buffer.bytes;
    }
    std::ranges::stable_sort(candidates, {}, &Buffer::bytes);
    for (Buffer* buffer : candidates) {
      // A tensor that the cache keeps gains little, so it too enters only by the search.
      if (!buffer->ResidesAsCopy() && !buffer->cached && HasRoom(*buffer, buffer->bytes)) {
        Flip(*buffer);
      }
    }
    std::ranges::reverse(candidates);
    Improve(candidates);
    if (std::ranges::none_of(buffers_, &Buffer::IsStaged)) return;
    ForeseeSupply();  // The engine now has less to fetch.
    Improve(candidates);
  }

  // Moves one buffer at a time, alone or in place of a rival, while the estimate falls.
  void Improve(const std::vector<Buffer*>& candidates) {
    for (int round = 0; round < kImprovementRounds; ++round) {
      bool improved = false;
      for (Buffer* buffer : candidates) {
        improved |= TryFlipping({buffer});
        for (Buffer* rival : candidates) {
          if (buffer->resident || evaluations_ > kSwapBudget) break;
          if (rival->resident && rival->first_use <= buffer->last_use &&
              buffer->first_use <= rival->last_use) {
            improved |= TryFlipping({rival, buffer});
          }
        }
      }
      if (!improved) break;
    }
  }

  // Keeps the change if it saves cycles. Only the last buffer may be one that enters.
  bool TryFlipping(std::initializer_list<Buffer*> flipped) {
    const Buffer& first = **flipped.begin();
    const Buffer& last = **std::rbegin(flipped);
    const Buffer both = {.first_use = std::min(first.first_use, last.first_use),
                         .last_use = std::max(first.last_use, last.last_use)};
    const int64_t before = CyclesDuring(both);
    for (Buffer* buffer : flipped) Flip(*buffer);
    const bool fits = !last.resident || HasRoom(last, 0);
    // A tie goes to a tensor that enters without displacing another.
    if (fits && CyclesDuring(both) < before + (first.resident ? 1 : 0)) return true;
    for (Buffer* buffer : flipped) Flip(*buffer);
    return false;
  }

  int64_t CyclesDuring(const Buffer& buffer) {
    int64_t cycles = 0;
    for (Step& step : LifeOf(buffer)) {
      if (step.op->kind == OpKind::kCall) cycles += Best(step).second + StagingCycles(step);
    }
    return cycles;
  }

  // Of the copies that are made before the step, for it and for later ones.
  int64_t StagingCycles(const Step& step) const {
    const DmaEngine& engine = context_.target.dma_engines[0];
    double cycles = 0;
    for (const View& view : step.op->views) {
      const Buffer& buffer = buffers_[view.buffer];
      if (!buffer.IsStaged() || buffer.first_use != step.position) continue;
      const bool hidden = buffer.kind == Buffer::Kind::kConstant && step.supply == Supply::kAhead;
      cycles += engine.issue_cycles + engine.Cycles(1, buffer.bytes) * (hidden ? kHiddenShare : 1);
    }
    return static_cast<int64_t>(cycles);
  }

  // What a plan costs the next step, by leaving no room to prefetch its constants.
  int64_t Crowding(const Step& step, const Plan& plan) const {
    if (!context_.target.Streams() || !context_.goals.pipeline) return 0;
    const int64_t wanted = std::min(step.next_constant_bytes, PrefetchBytes());
    return step.room - plan.fast_bytes >= wanted
               ? 0
               : wanted / context_.target.dma_engines[0].bytes_per_cycle / 2;
  }

  // The cheapest plan that fits, and its cost. If none does, the smallest: the planner will say so.
  std::pair<const Plan*, int64_t> Best(Step& step) {
    ++evaluations_;
    std::vector<bool> residents;
    for (const View& view : step.op->views) residents.push_back(buffers_[view.buffer].resident);
    std::vector<Plan>& plans = step.plans[{step.supply, residents}];
    if (plans.empty()) plans = PlansFor(module_, *step.op, buffers_, step.supply, context_);
    std::pair<const Plan*, int64_t> best = {
        &plans.front(), std::numeric_limits<int32_t>::max() + plans.front().cycles};
    for (const Plan& plan : plans) {
      if (plan.fast_bytes > std::max<int64_t>(step.room, 0)) break;
      const int64_t cycles = plan.cycles + Crowding(step, plan);
      if (cycles < best.second) best = {&plan, cycles};
    }
    return best;
  }

  const Module& module_;
  const PassContext& context_;
  std::vector<Buffer>& buffers_;
  std::vector<Step> steps_;
  int64_t evaluations_ = 0;
};

bool InMainPool(const Buffer& buffer) {
  return buffer.kind == Buffer::Kind::kAlloc && !buffer.resident && !buffer.scratch;
}

// The first touches of the main pool's tensors, beyond those that the cache holds at the start.
double WarmingCycles(const std::vector<Buffer>& buffers, const Cache& cache) {
  std::map<int64_t, int64_t> changes;
  for (const Buffer& buffer : buffers) {
    if (!InMainPool(buffer) || !cache.Keeps(buffer.bytes)) continue;
    changes[buffer.first_use] += buffer.bytes;
    changes[buffer.last_use + 1] -= buffer.bytes;
  }
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [position, change] : changes) peak = std::max(peak, live += change);
  return cache.MissCycles(std::max<int64_t>(peak - cache.warm_bytes, 0));
}

}  // namespace

std::map<int64_t, Plan> ChoosePlans(const Module& module, const PassContext& context,
                                    std::vector<Buffer>& buffers) {
  std::vector<Buffer> cached = buffers;
  Chooser copying(module, context, buffers);
  std::map<int64_t, Plan> plans = copying.Run();
  const std::optional<Cache> cache = CacheOf(context.target);
  const auto spills = [](const auto& entry) {
    return std::ranges::any_of(entry.second.routes, &Route::spilled);
  };
  if (!cache || !(copying.IsCrowded() || std::ranges::any_of(buffers, InMainPool) ||
                  std::ranges::any_of(plans, spills))) {
    return plans;
  }

  // Tensors share addresses, so a copy into one takes others out of the cache too. Hence either
  // all that are in the main pool count on the cache, or none does.
  for (Buffer& buffer : cached) buffer.cached = buffer.kind == Buffer::Kind::kAlloc;
  Chooser caching(module, context, cached);
  std::map<int64_t, Plan> cached_plans = caching.Run();
  if (caching.Cycles() + WarmingCycles(cached, *cache) >= copying.Cycles()) return plans;
  buffers = std::move(cached);
  return cached_plans;
}

}  // namespace sluice::tile
