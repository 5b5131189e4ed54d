#include "passes/memory/plan/frames.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/diagnostic.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "passes/memory/plan/allocations.h"
#include "passes/memory/plan/blocks.h"
#include "passes/memory/plan/choose_pools.h"

namespace sluice::memory {
namespace {

// A program may have hundreds of frames, and each holds only a few buffers.
constexpr int64_t kFrameStepsDivisor = 64;

// A loop is identified by its index variable.
ValueId IndexOf(const Op& loop) { return loop.regions[0].args[0]; }

// By block. One in a frame is taken to need its bytes in every task, for as long as any other.
std::vector<int> ChoosePoolsWithTasks(std::vector<Block> blocks, const Target& target) {
  std::map<ValueId, std::pair<int64_t, int64_t>> lives;
  for (const Block& block : blocks) {
    if (block.ParallelLoop() == nullptr) continue;
    auto& [from, to] =
        lives.try_emplace(IndexOf(*block.ParallelLoop()), block.shape.lower, 0).first->second;
    from = std::min(from, block.shape.lower);
    to = std::max(to, block.shape.upper);
  }
  for (Block& block : blocks) {
    if (block.ParallelLoop() == nullptr || TasksOf(*block.ParallelLoop()) == 1) continue;
    const auto [from, to] = lives[IndexOf(*block.ParallelLoop())];
    block.shape = {
        .lower = from, .upper = to, .size = block.shape.size * TasksOf(*block.ParallelLoop())};
  }
  std::vector<int64_t> limits;
  for (const Pool& pool : target.pools) limits.push_back(pool.size);
  return ChoosePools(blocks, target, limits).pools;
}

// A loop that comes with frames has been planned before.
absl::Status CheckHasPlace(const Module& module, const Allocation& allocation) {
  const Function& function = module.function;
  if (allocation.attributes->Has(attr::kOffset) &&
      FramesIn(function, *allocation.parallel_loop, function.TypeOf(allocation.value).pool) >= 0) {
    return absl::OkStatus();
  }
  return ErrorAt(
      module, allocation.location,
      absl::StrCat(Label(function, allocation), " has no place in the frames of its loop; ",
                   "give it a pool and an offset there, or leave the frames out"));
}

// Returns the `alloc` of the frames, which messages and reports name after their largest buffer.
absl::StatusOr<Op> PackFrame(Module& module, const Pool& pool,
                             const std::vector<const Block*>& blocks, const Packer& packer) {
  const Op& loop = *blocks.front()->ParallelLoop();
  SLUICE_ASSIGN_OR_RETURN(const PoolPlan plan, PlanPool(pool, blocks, packer));
  Record(plan.workspace, pool, module.function);
  int64_t align = pool.align;
  for (const Block* block : blocks) align = std::max(align, block->shape.alignment);
  const int64_t bytes = plan.workspace.packing.height;
  if (RoundUp(bytes, align) * TasksOf(loop) > kMaxBufferBytes) {
    return ErrorAt(module, loop.location,
                   absl::StrCat("the buffers of this loop's ", TasksOf(loop),
                                " tasks would take more than ", kMaxBufferBytes, " bytes"));
  }
  const ValueId frames = module.function.AddBuffer(
      "frames", {.array = StaticArray(ElementType::kI8, std::array{TasksOf(loop), bytes}),
                 .pool = pool.name,
                 .align = align,
                 .slots = true});
  const Block& largest =
      *std::ranges::max(blocks, {}, [](const Block* b) { return b->shape.size; });
  Op alloc = MakeAlloc(frames, loop.location);
  alloc.attributes.Set(
      attr::kName,
      absl::StrCat(NameOf(module.function, largest.members.front().allocation->value),
                   blocks.size() > 1 ? " and others" : "",
                   pool.scope == Pool::Scope::kProgram ? ", for each task" : ", for each block"));
  return alloc;
}

void AddFrames(Function& function, Region& region,
               const std::map<ValueId, std::vector<Op>>& frames) {
  std::vector<Op> ops;
  for (Op& op : region.ops) {
    const auto own = op.kind == OpKind::kParallel ? frames.find(IndexOf(op)) : frames.end();
    if (own == frames.end()) {
      for (Region& inner : op.regions) AddFrames(function, inner, frames);
      ops.push_back(std::move(op));
      continue;
    }
    for (const Op& alloc : own->second) {
      ops.push_back(alloc);
      op.views.push_back(WholeView(function, alloc.results[0], Mode::kScratch));
    }
    ops.push_back(std::move(op));
    for (const Op& alloc : own->second)
      ops.push_back(MakeFree(function, alloc.results[0], alloc.location));
  }
  region.ops = std::move(ops);
}

}  // namespace

absl::Status PlanFrames(Module& module, const PassContext& context, const Packer& packer) {
  const Target& target = context.target;
  const std::vector<Allocation> allocations = CollectAllocations(module, context.goals.io_in_pools);
  if (std::ranges::none_of(allocations, &Allocation::parallel_loop)) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Block> blocks, FormBlocks(module, target, allocations));
  const std::vector<int> pools = ChoosePoolsWithTasks(blocks, target);

  std::map<std::pair<ValueId, int>, std::vector<const Block*>> contents;  // By loop and pool.
  for (size_t b = 0; b < blocks.size(); ++b) {
    const Op* loop = blocks[b].ParallelLoop();
    if (loop == nullptr) continue;
    if (loop->views.empty()) {
      contents[{IndexOf(*loop), pools[b]}].push_back(&blocks[b]);
      continue;
    }
    for (const Member& member : blocks[b].members)
      SLUICE_RETURN_IF_ERROR(CheckHasPlace(module, *member.allocation));
  }

  const Packer brief = {packer.name, packer.algorithm, packer.steps / kFrameStepsDivisor};
  std::map<ValueId, std::vector<Op>> frames;
  for (const auto& [key, frame] : contents) {
    SLUICE_ASSIGN_OR_RETURN(frames[key.first].emplace_back(),
                            PackFrame(module, target.pools[key.second], frame, brief));
  }
  AddFrames(module.function, module.function.body, frames);
  return absl::OkStatus();
}

}  // namespace sluice::memory
