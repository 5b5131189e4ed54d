#include "passes/memory/plan/pool_plan.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/solve.h"
#include "passes/memory/plan/allocations.h"
#include "passes/memory/plan/blocks.h"

namespace sluice::memory {
namespace {

// For a workspace that might fit but does not yet: about half a second.
constexpr int64_t kStepsToFit = 200'000'000;
constexpr size_t kMaxBuffersListed = 8;

pack::Problem ProblemOf(const Area& area, const Pool& pool) {
  pack::Problem problem;
  for (const Block* block : area.blocks) {
    problem.push_back(block->shape);
    problem.back().alignment = std::max(block->shape.alignment, pool.align);
  }
  return problem;
}

// End to end: the strictest alignment first, which wastes least, and otherwise in the order of the
// program, so that what is read together shares cache lines.
pack::Solution LayOutConstants(const pack::Problem& problem, const pack::Goal& /*goal*/) {
  std::vector<size_t> order(problem.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](size_t i) { return std::pair(!problem[i].pin, -problem[i].alignment); });
  std::vector<int64_t> offsets(problem.size());
  int64_t end = 0;
  for (const size_t i : order) {
    const pack::Buffer& buffer = problem[i];
    offsets[i] = buffer.pin.value_or(pack::AlignUp(std::max(end, buffer.lowest), buffer.alignment));
    end = std::max(end, offsets[i] + buffer.size);
  }
  return {std::move(offsets)};
}

// The buffers of a workspace at the time when they add up to most.
std::vector<const Allocation*> LiveAtPeak(const Area& workspace) {
  std::map<int64_t, int64_t> changes;
  for (const Block* block : workspace.blocks) {
    for (const pack::Gap& hold : pack::Holds(block->shape)) {
      changes[hold.lower] += hold.window_upper - hold.window_lower;
      changes[hold.upper] -= hold.window_upper - hold.window_lower;
    }
  }
  int64_t load = 0;
  int64_t peak = 0;
  int64_t peak_time = 0;
  for (const auto& [time, change] : changes) {
    load += change;
    if (load > peak) peak_time = time;
    peak = std::max(peak, load);
  }
  std::vector<const Allocation*> live;
  for (const Block* block : workspace.blocks) {
    for (const auto& [allocation, offset] : block->members) {
      if (allocation->from <= peak_time && peak_time < allocation->to) live.push_back(allocation);
    }
  }
  return live;
}

}  // namespace

absl::StatusOr<PoolPlan> PlanPool(const Pool& pool, const std::vector<const Block*>& blocks,
                                  const Packer& packer) {
  PoolPlan plan;
  for (const Block* block : blocks) {
    (block->IsConstant() ? plan.constants : plan.workspace).blocks.push_back(block);
  }
  SLUICE_ASSIGN_OR_RETURN(plan.constants.packing, pack::Solve(ProblemOf(plan.constants, pool),
                                                              "constants", LayOutConstants, {}));
  if (!pool.constants_apart) plan.counted_constant_bytes = plan.constants.packing.height;

  // The first try ignores the capacity. So a pool of the size that it reports is sure to do, and
  // even a roomy pool gets a low plan, which reuses the cache's lines.
  const pack::Problem problem = ProblemOf(plan.workspace, pool);
  pack::Packing& packing = plan.workspace.packing;
  SLUICE_ASSIGN_OR_RETURN(
      packing, pack::Solve(problem, packer.name, packer.algorithm, {.steps = packer.steps}));
  const int64_t room = pool.size - plan.counted_constant_bytes;
  if (packing.height <= room || packing.lower_bound > room) return plan;

  SLUICE_ASSIGN_OR_RETURN(
      pack::Packing tighter,
      pack::Solve(problem, packer.name, packer.algorithm,
                  {.good_enough = room, .capacity = room, .steps = kStepsToFit}));
  if (tighter.height <= room) packing = std::move(tighter);
  return plan;
}

void Record(const Area& area, const Pool& pool, Function& function) {
  for (size_t b = 0; b < area.blocks.size(); ++b) {
    for (const auto& [allocation, offset] : area.blocks[b]->members) {
      function.TypeOf(allocation->value).pool = pool.name;
      allocation->attributes->Erase(attr::kPools);
      allocation->attributes->Set(attr::kOffset, area.packing.offsets[b] + offset);
      if (allocation->contents || allocation->parallel_loop != nullptr) continue;
      allocation->attributes->Set(attr::kLive,
                                  std::vector<int64_t>{allocation->from, allocation->to});
    }
  }
}

absl::Status OverflowError(const Module& module, const Pool& pool, const PoolPlan& plan) {
  std::vector<const Allocation*> live = LiveAtPeak(plan.workspace);
  for (const Block* block : plan.constants.blocks) {
    if (!pool.constants_apart) live.push_back(block->members.front().allocation);
  }
  std::ranges::stable_sort(live, {},
                           [](const Allocation* allocation) { return -allocation->bytes; });

  std::string text = absl::StrCat("pool ", pool.name, " is too small: it has ", pool.size,
                                  " bytes, and ", plan.Bytes(), " would do");
  if (plan.counted_constant_bytes > 0) {
    absl::StrAppend(&text, ", ", plan.counted_constant_bytes, " of them for constants");
  }
  absl::StrAppend(&text, " (--pool=", pool.name, ":", plan.Bytes(), ")");
  absl::Status error = ErrorAt(module, module.function.location, text);
  int64_t unlisted_bytes = 0;
  for (size_t i = 0; i < live.size(); ++i) {
    if (i >= kMaxBuffersListed) {
      unlisted_bytes += live[i]->bytes;
      continue;
    }
    error =
        WithNote(error, module, live[i]->location,
                 absl::StrCat(live[i]->contents ? "constant: " : "live at the peak: ",
                              Label(module.function, *live[i]), ", ", live[i]->bytes, " bytes"));
  }
  if (live.size() > kMaxBuffersListed) {
    error = WithNote(error, module, {},
                     absl::StrCat("and ", live.size() - kMaxBuffersListed, " more, of ",
                                  unlisted_bytes, " bytes in all"));
  }
  return DoesNotFit(error, pool.name);
}

}  // namespace sluice::memory
