#include "passes/planner/buffers.h"

#include <algorithm>

#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/planner/time_loops.h"

namespace sluice::planner {
namespace {

int64_t FastBytes(const BufferType& type, const Pool& fast) {
  return RoundUp(BufferBytes(type).constant(), std::max(fast.align, type.align));
}

// Whether one copy can bring all of a read-only buffer to the fast pool.
bool CanStage(const BufferType& type, const Target& target) {
  const Pool* own_pool = target.FindPool(type.pool);
  return target.Streams() && !type.slots && StaticShape(type.array.shape) &&
         (own_pool == nullptr || (own_pool != &target.FastPool() && own_pool->dma.read));
}

Buffer Defined(const Function& function, const Op& op, int64_t position, const Target& target) {
  const Pool& fast = target.FastPool();
  const BufferType& type = function.TypeOf(op.results[0]);
  const bool is_alloc = op.kind == OpKind::kAlloc;
  const bool unplaced =
      type.pool.empty() && !op.attributes.Has(attr::kPools) && !op.attributes.Has(attr::kOffset);
  return {.kind = is_alloc ? Buffer::Kind::kAlloc : Buffer::Kind::kConstant,
          .definition = position,
          .fast_bytes = FastBytes(type, fast),
          .pinned = !unplaced && (type.pool != fast.name || op.attributes.Has(attr::kOffset)),
          .movable = is_alloc,
          .per_task = is_alloc && !type.slots && !op.attributes.Has(attr::kOffset),
          .may_reside = is_alloc ? unplaced : CanStage(type, target),
          .resident = type.pool == fast.name};
}

// Whether the op is a loop that only moves rows, each worth a descriptor, as a gather does.
bool MovesRows(const Function& function, const Op& loop, const Target& target) {
  if (loop.kind != OpKind::kFor || !target.Streams()) return false;
  return std::ranges::all_of(loop.regions[0].ops, [&](const Op& op) {
    if (op.kind != OpKind::kCopy) return op.kind == OpKind::kLoad || op.kind == OpKind::kLet;
    const Expr bytes = ViewBytes(LayoutOf(function, op.views[0]));
    return bytes.IsConstant() && bytes.constant() >= target.dma_engines[0].descriptor_cycles;
  });
}

// Where an op stands: it is the top-level op at `position`, or inside that.
struct Site {
  int64_t position = 0;
  double runs = 1;
  bool is_top_level = true;
  bool moves_rows = false;
};

void NoteUses(const Module& module, const Op& op, const Site& site, const Pool& fast,
              std::vector<Buffer>& buffers) {
  const bool is_call = op.kind == OpKind::kCall;
  std::vector<const ExternParam*> params;
  if (is_call) params = ViewParams(*module.FindExtern(op.name));
  for (size_t i = 0; i < op.views.size(); ++i) {
    Buffer& buffer = buffers[op.views[i].buffer];
    if (buffer.first_use < 0) buffer.first_use = site.position;
    buffer.last_use = site.position;
    if (IsLoopMark(op)) continue;
    if (is_call) buffer.runs = std::max(buffer.runs, site.runs);
    if (op.kind == OpKind::kFill) buffer.is_filled = true;
    if (op.views[i].mode == Mode::kScratch) buffer.scratch = true;
    buffer.per_task &=
        site.is_top_level && is_call && op.views[i].mode == Mode::kScratch &&
        std::max(op.views[i].subscripts.size(),
                 module.function.TypeOf(op.views[i].buffer).array.shape.size()) < kMaxRank;
    if (op.kind == OpKind::kFree || op.kind == OpKind::kCopyAsync) buffer.movable = false;
    const bool suits_fast_pool =
        is_call ? AllowsPool(*params[i], fast)
                : buffer.kind == Buffer::Kind::kAlloc &&
                      (IsCopy(op) || op.kind == OpKind::kFree || op.kind == OpKind::kFill);
    if (!(site.is_top_level || site.moves_rows) || !suits_fast_pool) buffer.may_reside = false;
  }
}

}  // namespace

bool AllowsPool(const ExternParam& param, const Pool& pool) {
  return param.pools.empty() || std::ranges::count(param.pools, pool.name) > 0;
}

bool IsPooled(const Param& param, const Goals& goals) {
  return goals.io_in_pools && !param.attributes.Has(attr::kState);
}

bool CallersMemorySuits(const BufferType& type, const PlacementNeeds& needs) {
  return needs.underread == 0 && needs.overread == 0 &&
         needs.align <= std::max(type.align, ElementBytes(type.array.element));
}

std::vector<Buffer> SurveyBuffers(const Module& module, const Target& target) {
  const Function& function = module.function;
  const Pool& fast = target.FastPool();
  std::vector<Buffer> buffers(function.values.size());
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) continue;
    const BufferType& type = function.TypeOf(param.value);
    const bool can_stage = param.mode == Mode::kIn && CanStage(type, target);
    buffers[param.value] = {.kind = Buffer::Kind::kParam,
                            .fast_bytes = can_stage ? FastBytes(type, fast) : 0,
                            .may_reside = can_stage,
                            .resident = type.pool == fast.name};
  }
  const std::vector<Op>& ops = function.body.ops;
  const std::vector<double> runs = RunsOf(function);
  for (int64_t position = 0; position < ops.size(); ++position) {
    const Op& op = ops[position];
    if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) {
      buffers[op.results[0]] = Defined(function, op, position, target);
    }
    NoteUses(module, op, {position, runs[position]}, fast, buffers);
    const Site inside = {position, runs[position], false, MovesRows(function, op, target)};
    for (const Region& region : op.regions) {
      Walk(region, [&](const Op& inner) { NoteUses(module, inner, inside, fast, buffers); });
    }
  }
  for (Buffer& buffer : buffers) buffer.may_reside &= !buffer.is_filled || buffer.runs > 1;
  // A buffer that is left where it is lives from its `alloc`, and without a `free`, to the end.
  for (Buffer& buffer : buffers) {
    if (buffer.kind != Buffer::Kind::kAlloc || buffer.movable) continue;
    buffer.first_use = buffer.definition;
    if (ops[buffer.last_use].kind != OpKind::kFree) buffer.last_use = std::ssize(ops) - 1;
  }
  return buffers;
}

}  // namespace sluice::planner
