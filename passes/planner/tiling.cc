#include "passes/planner/tiling.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "passes/planner/pricing.h"

namespace sluice::planner {
namespace {

// Operands that choose their pool independently. Any smaller ones go with the last of them.
constexpr size_t kMaxChoices = 4;
constexpr size_t kMaxShares = 3;
constexpr double kTaskStartCycles = 300;

// The sizes worth trying for an axis of `points`, largest first: even cuts into more and more
// tiles.
std::vector<int64_t> TileSizes(int64_t points, int64_t granule) {
  const int64_t units = DivideUp(points, granule);
  std::vector<int64_t> sizes = {points};
  for (int64_t tiles = 2; sizes.back() > granule; tiles += 1 + tiles / 5) {
    const int64_t size = DivideUp(units, tiles) * granule;
    if (size < sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

// Whether the call may write over an operand that it reads in other pieces. A task would then
// spoil what its neighbour has yet to read.
bool MixesTilesInPlace(const Op& call, const Extern& callee, const std::vector<Buffer>& buffers) {
  const std::vector<const ExternParam*> params = ViewParams(callee);
  for (size_t a = 0; a < params.size(); ++a) {
    for (size_t b = 0; b < params.size(); ++b) {
      const ValueId one = call.views[a].buffer;
      const ValueId other = call.views[b].buffer;
      const bool may_alias =
          std::ranges::count(params[a]->in_place, params[b] - callee.params.data()) > 0 &&
          (one == other || (buffers[one].pinned && buffers[other].pinned));
      const bool are_cut_alike = params[a]->shape == params[b]->shape &&
                                 params[a]->element == params[b]->element &&
                                 params[a]->attributes == params[b]->attributes;
      if (may_alias && !are_cut_alike) return true;
    }
  }
  return false;
}

// Unlike tiles, tasks cannot take turns at a sum, or at a scratch buffer.
bool CanShare(const Op& call, const Extern& callee, int64_t axis,
              const std::vector<Buffer>& buffers) {
  const std::vector<const ExternParam*> params = ViewParams(callee);
  for (size_t v = 0; v < params.size(); ++v) {
    const Mode mode = params[v]->mode;
    if (mode == Mode::kScratch ? !buffers[call.views[v].buffer].per_task
                               : Writes(mode) && !KeepsTilesApart(*params[v], axis)) {
      return false;
    }
  }
  return !MixesTilesInPlace(call, callee, buffers);
}

Share Unshared(const Op& call) {
  const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
  return {{axes.begin(), axes.end()}};
}

class PlanEnumerator {
 public:
  PlanEnumerator(const Module& module, const Op& call, const std::vector<Buffer>& buffers,
                 Arrival arrival, const PassContext& context)
      : context_(context),
        pricer_(module, call, buffers, arrival, context),
        shares_{Unshared(call)} {
    const Extern& callee = *module.FindExtern(call.name);
    const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
    std::vector<int64_t> task_granules;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const int64_t granule = CanCut(call, callee, axis) ? GranuleOf(callee, axis) : axes[axis];
      granules_.push_back(granule);
      task_granules.push_back(CanShare(call, callee, axis, buffers) ? granule : axes[axis]);
    }
    for (Share& share : SharesOf(axes, task_granules, context.Threads())) {
      const double saved = static_cast<double>(CallCycles(module, call)) * (1 - share.fraction);
      if (saved > SharingCycles(context.target) && shares_.size() <= kMaxShares)
        shares_.push_back(std::move(share));
    }
  }

  std::vector<CallPlan> Run() && {
    if (!context_.target.Streams()) {
      for (const Share& share : shares_) TryLoops(share.points, share, {});
      return {std::ranges::min(plans_, {}, &CallPlan::cycles)};
    }
    for (const Share& share : shares_) {
      TryPools(share, /*whole_constants=*/false);
      // Constants that are copied whole can be prefetched while earlier calls compute.
      if (pricer_.DividesConstants(share)) TryPools(share, /*whole_constants=*/true);
    }
    return std::move(plans_);
  }

 private:
  // Each operand that the kernel can take in the main pool is tried there and in tiles.
  void TryPools(const Share& share, bool whole_constants) {
    const std::vector<size_t> choices = pricer_.OperandsWithAChoice();
    const size_t bits = std::min(choices.size(), kMaxChoices);
    for (size_t outside = 0; outside < size_t{1} << bits; ++outside) {
      Routing routing = {.whole_constants = whole_constants};
      for (size_t i = 0; i < choices.size(); ++i) {
        if ((outside >> std::min(i, bits - 1) & 1) != 0) routing.outside.push_back(choices[i]);
      }
      TryTiles(share, routing);
      KeepParetoFront();
    }
  }

  // Axes are cut outermost first, each only once those before it can be cut no further. The last,
  // which is where channels go, is cut independently.
  void TryTiles(const Share& share, const Routing& routing) {
    std::vector<int64_t> tile = share.points;
    if (tile.empty()) return TryLoops(tile, share, routing);
    const std::vector<int64_t> last_sizes = TileSizes(tile.back(), granules_.back());
    const auto cut_last_axis = [&] {
      for (const int64_t size : last_sizes) {
        tile.back() = size;
        TryLoops(tile, share, routing);
      }
    };
    if (tile.size() == 1) cut_last_axis();
    for (size_t axis = 0; axis + 1 < tile.size(); ++axis) {
      for (const int64_t size : TileSizes(share.points[axis], granules_[axis])) {
        if (axis > 0 && size == share.points[axis]) continue;
        tile[axis] = size;
        cut_last_axis();
      }
    }
  }

  void TryLoops(const std::vector<int64_t>& tile, const Share& share, const Routing& routing) {
    std::vector<int64_t> loops;
    for (int64_t axis = 0; axis < tile.size(); ++axis) {
      if (tile[axis] < share.points[axis]) loops.push_back(axis);
    }
    const int64_t deepest = context_.goals.pipeline && !loops.empty() ? 2 : 1;
    const auto add = [&] {
      for (int64_t stages = 1; stages <= deepest; ++stages) {
        if (auto plan = pricer_.Price({tile, loops, share, stages}, routing))
          plans_.push_back(*std::move(plan));
      }
    };
    add();
    if (loops.size() > 1 && loops.back() == std::ssize(tile) - 1) {
      std::rotate(loops.begin(), loops.end() - 1, loops.end());
      add();
    }
  }

  // Drops each plan that another beats in both cycles and bytes.
  void KeepParetoFront() {
    std::ranges::stable_sort(plans_, {},
                             [](const CallPlan& p) { return std::tie(p.fast_bytes, p.cycles); });
    std::vector<CallPlan> front;
    for (CallPlan& plan : plans_) {
      if (front.empty() || plan.cycles < front.back().cycles) front.push_back(std::move(plan));
    }
    plans_ = std::move(front);
  }

  const PassContext& context_;
  const Pricer pricer_;
  std::vector<Share> shares_;      // Those worth trying.
  std::vector<int64_t> granules_;  // The whole axis where it cannot be cut.
  std::vector<CallPlan> plans_;
};

}  // namespace

std::vector<CallPlan> PlansFor(const Module& module, const Op& call,
                               const std::vector<Buffer>& buffers, Arrival arrival,
                               const PassContext& context) {
  return PlanEnumerator(module, call, buffers, arrival, context).Run();
}

std::optional<CallPlan> PlanWithTiling(const CallPlan& tiling, const Module& module, const Op& call,
                                       const std::vector<Buffer>& buffers, Arrival arrival,
                                       const PassContext& context,
                                       std::span<const ValueId> also_resident) {
  return Pricer(module, call, buffers, arrival, context, also_resident)
      .Price({tiling.tile, tiling.loops, Unshared(call), tiling.stages});
}

void CycleCounts::operator+=(const CycleCounts& more) {
  core += more.core;
  engine += more.engine;
  fill_drain += more.fill_drain;
  call += more.call;
  other += more.other;
  hoisted += more.hoisted;
}

double SharingCycles(const Target& target) {
  return static_cast<double>(target.fork_cycles) + kTaskStartCycles;
}

int64_t CyclesOf(const CycleCounts& work, int64_t stages, Arrival arrival) {
  double cycles = stages > 1 ? std::max(work.core + work.fill_drain, work.engine + work.call)
                             : work.core + work.engine;
  if (arrival == Arrival::kBottleneck && stages != 1) {
    cycles = work.engine + kHiddenWeight * (cycles - work.engine);
  }
  return static_cast<int64_t>(std::min<double>(cycles + work.other, kMaxCycles));
}

bool KeepsTilesApart(const ExternParam& param, int64_t axis) {
  return std::ranges::any_of(WindowsOf(param), [&](const Window& w) {
    return w.axis == axis && w.span <= w.step && w.divisor == 1;
  });
}

bool CanCut(const Op& call, const Extern& callee, int64_t axis) {
  return call.results.empty() &&
         std::ranges::all_of(ViewParams(callee), [&](const ExternParam* param) {
           return param->mode != Mode::kOut || KeepsTilesApart(*param, axis);
         });
}

int64_t GranuleOf(const Extern& callee, int64_t axis) {
  const std::span<const int64_t> granules = callee.attributes.Ints(attr::kGranules);
  return granules.empty() ? 1 : granules[axis];
}

}  // namespace sluice::planner
