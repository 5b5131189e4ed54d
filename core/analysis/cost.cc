#include "core/analysis/cost.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <string>

#include "core/analysis/walk.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

// Stands in for a trip count that is known only at run time.
constexpr double kTypicalTrips = 16;
// What the core fills or copies in a cycle.
constexpr double kCoreBytesPerCycle = 8;

// The most that each kept dimension of the view can hold.
std::vector<int64_t> MaxExtents(const Function& function, const View& view) {
  const ArrayType& array = IndexedArray(function, view);
  std::vector<int64_t> extents;
  for (size_t d = 0; d < view.subscripts.size(); ++d) {
    const std::optional<Expr>& extent = view.subscripts[d].extent;
    if (!extent) continue;
    const Expr& bound = extent->IsConstant() ? *extent : array.shape[d];
    extents.push_back(bound.IsConstant() ? std::clamp<int64_t>(bound.constant(), 0, kMaxBufferBytes)
                                         : kMaxBufferBytes);
  }
  return extents;
}

struct Transfer {
  int64_t bytes = 0;
  int64_t rows = 1;
};

// The most that an op moves between views of one shape.
Transfer TransferOf(const Function& function, std::span<const View> views) {
  std::vector<int64_t> extents = MaxExtents(function, views.front());
  const std::vector<int64_t> others = MaxExtents(function, views.back());
  const ViewLayout from = LayoutOf(function, views.front());
  const ViewLayout to = LayoutOf(function, views.back());
  Transfer transfer = {.bytes = ElementBytes(from.element)};
  bool one_run = true;
  for (size_t d = extents.size(); d-- > 0;) {
    const int64_t extent = std::min(extents[d], others[d]);
    if (extent == 1) continue;
    one_run &= from.strides[d].Is(transfer.bytes) && to.strides[d].Is(transfer.bytes);
    if (!one_run) transfer.rows = std::min(transfer.rows * extent, kMaxBufferBytes);
    transfer.bytes = std::min(transfer.bytes * extent, kMaxBufferBytes);
  }
  return transfer;
}

}  // namespace

CostModel::CostModel(const Module& module, const Target& target, int64_t threads)
    : module_(module), target_(target) {
  const auto index_of = [&](const Pool& pool) { return &pool - target.pools.data(); };
  likely_pools_.assign(module.function.values.size(), index_of(target.MainPool()));
  std::set<ValueId> privates;
  Walk(module.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kParallel && !tasks_.contains(op.regions[0].args[0])) {
      WalkOp(op, [&](const Op& inner) {
        if (inner.kind == OpKind::kParallel) tasks_[inner.regions[0].args[0]] = 1;
        if (inner.kind == OpKind::kAlloc) privates.insert(inner.results[0]);
      });
      tasks_[op.regions[0].args[0]] = TasksOncePlanned(op, threads);
      most_tasks_ = std::max(most_tasks_, ConcurrentRuns(op));
    }
    if (op.kind != OpKind::kAlloc && op.kind != OpKind::kConstant) return;
    const std::span<const std::string> candidates = op.attributes.Strings(attr::kPools);
    const bool can_be_fast = !target.HasDevice() || privates.contains(op.results[0]);
    const auto pool = std::ranges::find_if(target.pools, [&](const Pool& pool) {
      if (!candidates.empty()) return pool.name == candidates[0];
      if (op.kind == OpKind::kConstant) return pool.holds_constants;
      return can_be_fast && &pool == &target.FastPool();
    });
    if (pool != target.pools.end()) likely_pools_[op.results[0]] = index_of(*pool);
  });
}

size_t CostModel::PoolOf(ValueId buffer) const {
  const Pool* pool = target_.FindPool(module_.function.TypeOf(buffer).pool);
  if (pool != nullptr) return pool - target_.pools.data();
  return buffer < likely_pools_.size() ? likely_pools_[buffer] : 0;
}

Direction CostModel::DirectionOf(const Op& copy) const {
  const size_t from = PoolOf(copy.views[0].buffer);
  const size_t to = PoolOf(copy.views[1].buffer);
  return from == to ? Direction::kAcross : to < from ? Direction::kIn : Direction::kOut;
}

bool CostModel::EngineCanMake(const Op& copy) const {
  return HasEngine() && target_.pools[PoolOf(copy.views[0].buffer)].dma.read &&
         target_.pools[PoolOf(copy.views[1].buffer)].dma.write;
}

int64_t CostModel::BytesOf(const Op& copy) const {
  return TransferOf(module_.function, copy.views).bytes;
}

bool CostModel::IsTiny(const Op& copy) const {
  return BytesOf(copy) <= target_.dma_engines[0].descriptor_cycles;
}

bool CostModel::IsSlowForCore(const Op& copy) const {
  return std::ranges::any_of(copy.views, [&](const View& view) {
    const Pool& pool = target_.pools[PoolOf(view.buffer)];
    return pool.scalar_access_cycles > 0 || !(Writes(view.mode) ? pool.core.write : pool.core.read);
  });
}

int64_t CostModel::ConcurrentRuns(const Op& op) const {
  return op.kind == OpKind::kParallel ? tasks_.at(op.regions[0].args[0]) : 1;
}

Cost CostModel::CostOf(const Op& op) const {
  switch (op.kind) {
    case OpKind::kCall:
      return {.core = static_cast<double>(CallCycles(module_, op))};
    case OpKind::kOther:
      return {.core = kDefaultCallCycles};
    case OpKind::kLoad:
    case OpKind::kStore:
      return {.core = 1.0 + target_.pools[PoolOf(op.views[0].buffer)].scalar_access_cycles};
    case OpKind::kFill:
    case OpKind::kCopy:
    case OpKind::kCopyAsync: {
      const Transfer transfer = TransferOf(module_.function, op.views);
      if (!IsCopy(op) || !EngineCanMake(op)) return {.core = transfer.bytes / kCoreBytesPerCycle};
      const DmaEngine& engine = target_.dma_engines[0];
      return {.core = static_cast<double>(engine.issue_cycles),
              .engine = static_cast<double>(engine.Cycles(transfer.rows, transfer.bytes))};
    }
    case OpKind::kFor:
    case OpKind::kParallel: {
      const Expr count = TripCount(op);
      const double trips = count.IsConstant() ? count.constant() : kTypicalTrips;
      const Cost body = CostOf(op.regions[0]);
      const auto most = static_cast<double>(kMaxCycles);
      // Tasks have an engine each, but those share their bandwidth.
      const double turns = std::ceil(trips / static_cast<double>(ConcurrentRuns(op)));
      return {std::min(turns * body.core, most), std::min(trips * body.engine, most)};
    }
    case OpKind::kIf: {
      const Cost then = CostOf(op.regions[0]);
      const Cost otherwise = CostOf(op.regions[1]);
      return {std::max(then.core, otherwise.core), std::max(then.engine, otherwise.engine)};
    }
    default:
      return {};
  }
}

Cost CostModel::CostOf(const Region& region) const {
  Cost sum;
  for (const Op& op : region.ops) {
    const Cost cost = CostOf(op);
    sum.core += cost.core;
    sum.engine += cost.engine;
  }
  return sum;
}

int64_t CostModel::BytesOf(ValueId buffer) const {
  const BufferType& type = module_.function.TypeOf(buffer);
  return RoundUp(BufferBytes(type).constant(),
                 std::max(type.align, target_.pools[PoolOf(buffer)].align));
}

PoolBytes CostModel::PeakInside(const Op& op) const {
  PoolBytes peak(target_.pools.size());
  for (const Region& region : op.regions) {
    const std::vector<PoolBytes> live = LiveBytes(region);
    for (size_t i = 0; i < live.size(); ++i) {
      const PoolBytes inside = PeakInside(region.ops[i]);
      for (size_t p = 0; p < peak.size(); ++p)
        peak[p] = std::max(peak[p], (live[i][p] + inside[p]) * ConcurrentRuns(op));
    }
  }
  return peak;
}

std::vector<PoolBytes> CostModel::LiveBytes(const Region& region) const {
  std::vector<PoolBytes> profile;
  PoolBytes live(target_.pools.size());
  for (const Op& op : region.ops) {
    if (op.kind == OpKind::kAlloc) live[PoolOf(op.results[0])] += BytesOf(op.results[0]);
    profile.push_back(live);
    if (op.kind == OpKind::kFree) live[PoolOf(op.views[0].buffer)] -= BytesOf(op.views[0].buffer);
  }
  return profile;
}

PoolBytes CostModel::Capacity(int64_t fast_budget) const {
  PoolBytes capacity;
  for (const Pool& pool : target_.pools) {
    capacity.push_back(&pool == &target_.FastPool() ? fast_budget : pool.size);
    for (const DmaEngine& engine : target_.dma_engines) {
      if (engine.state_pool == pool.name) capacity.back() -= engine.state_bytes * most_tasks_;
    }
  }
  Walk(module_.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kConstant) capacity[PoolOf(op.results[0])] -= BytesOf(op.results[0]);
  });
  return capacity;
}

}  // namespace sluice
