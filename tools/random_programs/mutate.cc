#include "tools/random_programs/mutate.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "tools/random_programs/spots.h"

namespace sluice::random_programs {
namespace {

bool Suits(const Function& function, const Op& op, Mutation mutation) {
  switch (mutation) {
    case Mutation::kDeleteWait:
    case Mutation::kLoosenWait:
      return op.kind == OpKind::kWait;
    case Mutation::kDeleteCommit:
      return op.kind == OpKind::kCommit;
    case Mutation::kDropVersion:
      return op.kind == OpKind::kAlloc && function.TypeOf(op.results[0]).slots &&
             function.TypeOf(op.results[0]).array.shape[0].constant() > 1;
    case Mutation::kShiftOffset:
      return op.kind == OpKind::kAlloc && !op.attributes.Has(attr::kDmaState);
    case Mutation::kShiftSubscript:
      return !op.views.empty() && op.kind != OpKind::kFree;
    case Mutation::kDeleteWrite:
      return op.results.empty() && !op.views.empty() && op.views.back().mode == Mode::kOut;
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

}  // namespace

std::optional<Module> Mutate(Module module, Mutation mutation, Dice& dice) {
  std::vector<Spot> spots = SpotsOf(module.function);
  std::erase_if(spots,
                [&](const Spot& spot) { return !Suits(module.function, spot.op(), mutation); });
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
  } else {
    spot.region->ops.erase(spot.region->ops.begin() + spot.index);
  }
  return module;
}

}  // namespace sluice::random_programs
