#include "tools/random_programs/mutate.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "tools/random_programs/spots.h"

namespace sluice::random_programs {
namespace {

bool Uses(const Op& op, ValueId value) {
  bool uses = false;
  ForEachExpr(
      op, [&](const Expr& expr) { ForEachValue(expr, [&](ValueId id) { uses |= id == value; }); });
  return uses;
}

bool HoldsFrames(const Function& function, ValueId buffer) {
  bool holds = false;
  Walk(function.body, [&](const Op& op) {
    holds |= op.kind == OpKind::kParallel &&
             FramesIn(function, op, function.TypeOf(buffer).pool) == buffer;
  });
  return holds;
}

bool Suits(const Function& function, const Spot& spot, Mutation mutation) {
  const Op& op = spot.op();
  switch (mutation) {
    case Mutation::kDeleteWait:
    case Mutation::kLoosenWait:
      return op.kind == OpKind::kWait;
    case Mutation::kDeleteCommit:
      return op.kind == OpKind::kCommit;
    case Mutation::kDropVersion:
      return op.kind == OpKind::kAlloc && function.TypeOf(op.results[0]).slots &&
             function.TypeOf(op.results[0]).array.shape[0].constant() > 1 &&
             !HoldsFrames(function, op.results[0]);
    case Mutation::kShiftOffset:
      return op.kind == OpKind::kAlloc && !op.attributes.Has(attr::kDmaState);
    case Mutation::kShiftSubscript:
      return !op.views.empty() && op.kind != OpKind::kFree && op.kind != OpKind::kParallel;
    case Mutation::kDeleteWrite:
      return op.results.empty() && !op.views.empty() && op.views.back().mode == Mode::kOut;
    case Mutation::kDropIndex:
      return spot.parallel != nullptr && Uses(op, spot.parallel->regions[0].args[0]) &&
             (op.views.empty() ||
              Uses({.views = {op.views.back()}}, spot.parallel->regions[0].args[0]));
    case Mutation::kShortenStep:
      return op.kind == OpKind::kParallel && std::abs(LoopStep(op)) > 1;
    case Mutation::kChangeStride:
      return spot.parallel != nullptr && IsCopy(op) &&
             op.views[1].buffer < std::ssize(function.params) && op.views[1].subscripts[0].extent;
    case Mutation::kShareBuffer:
      return spot.parallel != nullptr && op.kind == OpKind::kAlloc;
    case Mutation::kShrinkFrames:
      return op.kind == OpKind::kParallel && !op.views.empty();
    case Mutation::kMakeParallel:
      return op.kind == OpKind::kFor && op.results.empty();
  }
  return false;
}

// Slots then rotate through one version fewer.
void DropVersion(Function& function, ValueId buffer) {
  Expr& versions = function.TypeOf(buffer).array.shape[0];
  const int64_t fewer = versions.constant() - 1;
  versions = fewer;
  WalkMutable(function.body, [&](Op& op) {
    for (View& view : op.views) {
      if (view.buffer != buffer) continue;
      if (view.as) view.as->shape[0] = fewer;
      Subscript& slot = view.subscripts[0];
      if (slot.extent) slot.extent = fewer;
      slot.start =
          Mod(slot.start.kind() == Expr::Kind::kMod ? slot.start.operands()[0] : slot.start, fewer);
    }
  });
}

// Moves the buffer onto part of another, keeping its alignment.
void ShiftOffset(const Module& module, Op& alloc, const Op& neighbour, Dice& dice) {
  const int64_t align = PlacementNeedsOf(module)[alloc.results[0]].align;
  const int64_t bytes = BufferBytes(module.function.TypeOf(neighbour.results[0])).constant();
  const int64_t at = *neighbour.attributes.Int(attr::kOffset) + dice.Between(0, bytes - 1);
  alloc.attributes.Set(attr::kOffset, at / align * align);
}

// Moves a private `alloc` to the top of the function, where it gets bytes of its own.
void ShareBuffer(Function& function, const Spot& spot) {
  Op alloc = spot.op();
  alloc.attributes.Erase(attr::kOffset);
  spot.region->ops.erase(spot.region->ops.begin() + spot.index);
  std::erase_if(spot.region->ops, [&](const Op& op) {
    return op.kind == OpKind::kFree && op.views[0].buffer == alloc.results[0];
  });
  function.body.ops.insert(function.body.ops.begin(), std::move(alloc));
}

void ShrinkFrames(Function& function, ValueId frames, Dice& dice) {
  Expr& bytes = function.TypeOf(frames).array.shape[1];
  bytes = std::max<int64_t>(bytes.constant() - dice.Between(1, 16), 0);
  WalkMutable(function.body, [&](Op& op) {
    for (View& view : op.views) {
      if (view.buffer == frames) view = WholeView(function, frames, view.mode);
    }
  });
}

}  // namespace

std::optional<Module> Mutate(Module module, Mutation mutation, Dice& dice) {
  std::vector<Spot> spots = SpotsOf(module.function);
  std::erase_if(spots, [&](const Spot& spot) { return !Suits(module.function, spot, mutation); });
  if (spots.empty()) return std::nullopt;
  const Spot spot = dice.OneOf(spots);
  Op& op = spot.op();
  if (mutation == Mutation::kLoosenWait) {
    op.scalars[1] = WaitCount(op) + 1;
  } else if (mutation == Mutation::kDropVersion) {
    DropVersion(module.function, op.results[0]);
  } else if (mutation == Mutation::kShiftOffset) {
    auto pool = [&](const Op& alloc) { return module.function.TypeOf(alloc.results[0]).pool; };
    std::erase_if(spots, [&](const Spot& other) {
      return &other.op() == &op || pool(other.op()) != pool(op);
    });
    if (spots.empty()) return std::nullopt;
    ShiftOffset(module, op, dice.OneOf(spots).op(), dice);
  } else if (mutation == Mutation::kShiftSubscript) {
    Expr& start = op.views[dice.Between(0, op.views.size() - 1)].subscripts[0].start;
    const int64_t shift = dice.Percent(50) ? 1 : -1;
    const bool wraps = start.kind() == Expr::Kind::kMod;
    start = wraps ? Mod(start + shift, start.operands()[1].constant()) : start + shift;
  } else if (mutation == Mutation::kDropIndex) {
    const ValueMap zero = {{spot.parallel->regions[0].args[0], 0}};
    ForEachExprMutable(op, [&](Expr& expr) { expr = Remap(expr, zero); });
  } else if (mutation == Mutation::kShortenStep) {
    op.scalars[2] = LoopStep(op) + (LoopStep(op) > 0 ? -1 : 1);
  } else if (mutation == Mutation::kChangeStride) {
    int64_t& step = op.views[1].subscripts[0].step;
    step = step == 1 ? 2 : 1;
  } else if (mutation == Mutation::kShareBuffer) {
    ShareBuffer(module.function, spot);
  } else if (mutation == Mutation::kShrinkFrames) {
    ShrinkFrames(module.function, dice.OneOf(op.views).buffer, dice);
  } else if (mutation == Mutation::kMakeParallel) {
    op.kind = OpKind::kParallel;
    op.attributes.Erase(attr::kNumStages);
  } else {
    spot.region->ops.erase(spot.region->ops.begin() + spot.index);
  }
  return module;
}

}  // namespace sluice::random_programs
