#include "passes/planner/tiling.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"
#include "core/target/cache.h"

namespace sluice::planner {
namespace {

// For a main pool with no known cache: dear enough that any tile that fits is preferred.
constexpr double kSpillCycles = 1 << 24;
// Operands that choose their pool independently. Any smaller ones go with the last of them.
constexpr size_t kMaxChoices = 4;
constexpr size_t kMaxShares = 3;
constexpr double kTaskStartCycles = 300;
// Tasks that share the last of several axes, where channels go, each prepare the same input.
constexpr double kLastAxisFactor = 1.04;
// What the core copies in a cycle, on a target without DMA.
constexpr double kCoreBytesPerCycle = 4;

struct Operand {
  const ExternParam* param = nullptr;
  std::vector<Window> windows;
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;
  int64_t bytes = 0;
  bool constant = false;
  bool cached = false;
  bool fixed = false;  // It cannot be copied: scratch, or of a shape known only at run time.
  bool resident = false;
  bool wants_fast = false;
  bool dense = false;
  int64_t task_bytes = 0;        // Of the fast pool, that each further task needs for its scratch.
  bool small = false;            // Copying it takes hardly longer than starting to.
  bool usable_in_place = false;  // Its pool, alignment and slack suit the kernel.
};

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

int64_t Bounded(double cycles) {
  return static_cast<int64_t>(std::min<double>(cycles, kMaxCycles));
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
  return true;
}

class Planner {
 public:
  Planner(const Module& module, const Op& call, const std::vector<Buffer>& buffers, Supply supply,
          const PassContext& context, std::span<const ValueId> also_resident = {})
      : target_(context.target),
        cache_(CacheOf(context.target)),
        pipeline_(context.goals.pipeline),
        threads_(context.Threads()),
        supply_(supply),
        budget_(context.FastPoolBudget()) {
    const Extern& callee = *module.FindExtern(call.name);
    const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
    axes_.assign(axes.begin(), axes.end());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const int64_t granule = CanCut(call, callee, axis) ? GranuleOf(callee, axis) : axes[axis];
      granules_.push_back(granule);
      task_granules_.push_back(CanShare(call, callee, axis, buffers) ? granule : axes[axis]);
    }
    SetShare({axes_});
    work_cycles_ = CallCycles(module, call);
    if (!axes.empty()) fixed_cycles_ = callee.attributes.Int(attr::kCycles).value_or(0);
    const std::vector<const ExternParam*> params = ViewParams(callee);
    for (size_t i = 0; i < params.size(); ++i) {
      const View& view = call.views[i];
      Buffer buffer = buffers[view.buffer];
      buffer.resident |= std::ranges::count(also_resident, view.buffer) > 0;
      operands_.push_back(Describe(module.function, view, *params[i], buffer));
    }
  }

  std::optional<Plan> Like(const Plan& tiling) const {
    return Evaluate(tiling.tile, tiling.loops, tiling.stages);
  }

  std::vector<Plan> Run() {
    EnumeratePools();
    for (const Share& share : SharesWorthTrying()) {
      SetShare(share);
      EnumeratePools();
      // Constants that the tasks divide can also come whole, and so while earlier calls compute.
      if (!target_.Streams() || std::ranges::none_of(operands_, [&](const Operand& operand) {
            return operand.constant && IsDivided(operand);
          })) {
        continue;
      }
      whole_constants_ = true;
      EnumeratePools();
      whole_constants_ = false;
    }
    if (target_.Streams()) return std::move(plans_);
    return {std::ranges::min(plans_, {}, &Plan::cycles)};
  }

 private:
  std::vector<Share> SharesWorthTrying() const {
    std::vector<Share> shares = SharesOf(axes_, task_granules_, threads_);
    std::erase_if(shares, [&](const Share& share) {
      return work_cycles_ * (1 - share.fraction) <= SharingCycles(target_);
    });
    shares.resize(std::min(shares.size(), kMaxShares));
    return shares;
  }

  void SetShare(Share share) {
    share_ = std::move(share);
    sizes_.clear();
    for (size_t axis = 0; axis < axes_.size(); ++axis)
      sizes_.push_back(TileSizes(share_.points[axis], granules_[axis]));
  }

  bool IsShared(int64_t axis) const { return share_.points[axis] < axes_[axis]; }

  // Whether the tasks take different parts of it.
  bool IsDivided(const Operand& operand) const {
    return std::ranges::any_of(operand.windows, [&](const Window& w) { return IsShared(w.axis); });
  }

  // Each operand that the kernel can take in the main pool is tried there and in tiles.
  void EnumeratePools() {
    if (!target_.Streams()) return Consider(share_.points);
    const std::vector<Operand*> choices = OperandsWithAChoice();
    const size_t bits = std::min(choices.size(), kMaxChoices);
    for (size_t outside = 0; outside < size_t{1} << bits; ++outside) {
      for (size_t i = 0; i < choices.size(); ++i) {
        choices[i]->wants_fast = (outside >> std::min(i, bits - 1) & 1) == 0;
      }
      Enumerate();
    }
    for (Operand* choice : choices) choice->wants_fast = true;
  }

  // Largest first.
  std::vector<Operand*> OperandsWithAChoice() {
    std::vector<Operand*> choices;
    for (Operand& operand : operands_) {
      if (operand.wants_fast && !operand.fixed && !(operand.resident && operand.usable_in_place) &&
          AllowsPool(*operand.param, target_.MainPool())) {
        choices.push_back(&operand);
      }
    }
    std::ranges::stable_sort(choices, std::greater<>(), &Operand::bytes);
    return choices;
  }

  Operand Describe(const Function& function, const View& view, const ExternParam& param,
                   const Buffer& buffer) const {
    const ViewLayout layout = LayoutOf(function, view);
    const BufferType& type = function.TypeOf(view.buffer);
    const auto extents = StaticShape(layout.extents);
    const auto strides = StaticShape(layout.strides);
    Operand operand{.param = &param,
                    .constant = buffer.kind == Buffer::Kind::kConstant,
                    .cached = buffer.cached && !buffer.resident,
                    .fixed = !extents || !strides || param.mode == Mode::kScratch ||
                             param.kind == ExternParam::Kind::kAddress,
                    .resident = buffer.resident};
    if (extents && strides) {
      if (!axes_.empty()) operand.windows = WindowsOf(param);
      operand.extents = *extents;
      operand.strides = *strides;
      operand.bytes = ViewBytes(layout).constant();
    }
    operand.wants_fast = target_.Streams() && AllowsPool(param, target_.FastPool());
    operand.dense = IsDense(layout);
    if (param.mode == Mode::kScratch && buffer.resident) operand.task_bytes = buffer.bytes;
    if (operand.wants_fast && !operand.fixed && operand.dense) {
      const DmaEngine& engine = target_.dma_engines[0];
      operand.small = ViewBytes(layout).constant() <=
                      std::min(engine.descriptor_cycles * engine.bytes_per_cycle, budget_ / 32);
    }
    const Pool* home = buffer.resident ? &target_.FastPool() : target_.FindPool(type.pool);
    if (home == nullptr && !operand.constant) home = &target_.MainPool();
    const bool caller_suffices =
        buffer.in_block || CallersMemorySuits(type, {param.align, param.underread, param.overread});
    operand.usable_in_place =
        (home == nullptr || (home->core.read && AllowsPool(param, *home))) &&
        (buffer.kind != Buffer::Kind::kParam || buffer.IsStaged() || caller_suffices) &&
        Mod(layout.offset, param.align).Is(0);
    return operand;
  }

  // Axes are cut outermost first, each only once those before it can be cut no further. The last,
  // which is where channels go, is cut independently.
  void Enumerate() {
    std::vector<int64_t> tile = share_.points;
    if (axes_.size() <= 1) CutLastAxis(tile);
    for (size_t axis = 0; axis + 1 < axes_.size(); ++axis) {
      for (const int64_t size : sizes_[axis]) {
        if (axis > 0 && size == share_.points[axis]) continue;
        tile[axis] = size;
        CutLastAxis(tile);
      }
    }
    std::ranges::stable_sort(plans_, {},
                             [](const Plan& p) { return std::tie(p.fast_bytes, p.cycles); });
    std::vector<Plan> front;
    for (Plan& plan : plans_) {
      if (front.empty() || plan.cycles < front.back().cycles) front.push_back(std::move(plan));
    }
    plans_ = std::move(front);
  }

  void CutLastAxis(std::vector<int64_t> tile) {
    if (tile.empty()) return Consider(tile);
    for (const int64_t size : sizes_.back()) {
      tile.back() = size;
      Consider(tile);
    }
  }

  void Consider(const std::vector<int64_t>& tile) {
    std::vector<int64_t> loops;
    for (int64_t axis = 0; axis < tile.size(); ++axis) {
      if (tile[axis] < share_.points[axis]) loops.push_back(axis);
    }
    const auto add = [&] {
      for (int64_t stages = 1; stages <= (pipeline_ && !loops.empty() ? 2 : 1); ++stages) {
        if (auto plan = Evaluate(tile, loops, stages)) plans_.push_back(*std::move(plan));
      }
    };
    add();
    if (loops.size() > 1 && loops.back() == std::ssize(tile) - 1) {
      std::rotate(loops.begin(), loops.end() - 1, loops.end());
      add();
    }
  }

  // Whether every tile gets the same number of indices.
  bool IsEven(const Window& window, int64_t size, int64_t extent) const {
    const int64_t points = axes_[window.axis];
    return size == points ||
           (points % size == 0 && share_.points[window.axis] % size == 0 && window.divisor == 1 &&
            window.pad <= 0 && (points - 1) * window.step - window.pad + window.span <= extent);
  }

  // Nothing if the kernel cannot take such tiles of this operand.
  std::optional<Route> RouteOf(const Operand& operand, const Plan& plan) const {
    const ExternParam& param = *operand.param;
    Route route{.shape = operand.extents};
    bool aligned = true;
    int64_t last_cut = 0;
    int64_t first_uneven = std::ssize(route.shape);
    int64_t last_uneven = 0;
    for (const Window& window : operand.windows) {
      const int64_t d = window.dimension;
      const int64_t size = plan.tile[window.axis];
      const int64_t extent = operand.extents[d];
      const auto loop = std::ranges::find(plan.loops, window.axis);
      const bool cut = size < axes_[window.axis];
      route.shape[d] = cut ? MaxWindowExtent(window, size, extent)
                           : WindowSubscript(window, {0, size}, extent, size).extent->constant();
      const int64_t depth = loop == plan.loops.end() ? 0 : loop - plan.loops.begin() + 1;
      if (cut) route.level = std::max(route.level, depth + TaskLevel());
      if (cut || route.shape[d] != extent) last_cut = d;
      if (!IsEven(window, size, extent)) {
        first_uneven = std::min(first_uneven, d);
        last_uneven = d;
      }
      // Every tile starts on a multiple of this index.
      const int64_t apart = std::gcd(size, IsShared(window.axis) ? share_.points[window.axis] : 0);
      const int64_t unit = std::gcd(cut ? apart * window.step : 0,
                                    cut ? window.pad : std::min<int64_t>(window.pad, 0));
      aligned &= (unit % window.divisor == 0 ? unit / window.divisor : 1) * operand.strides[d] %
                     param.align ==
                 0;
    }
    const auto single_up_to = [&](int64_t dimension) {
      return param.strided || (dimension <= first_uneven &&
                               std::all_of(route.shape.begin(), route.shape.begin() + dimension,
                                           [](int64_t extent) { return extent == 1; }));
    };
    const bool in_place = aligned && single_up_to(last_cut);
    if (operand.fixed) return in_place || plan.tile == axes_ ? std::optional(route) : std::nullopt;
    if (!in_place || !operand.usable_in_place || (operand.wants_fast && !operand.resident)) {
      const bool comes_whole = operand.small || (whole_constants_ && operand.constant &&
                                                 operand.wants_fast && operand.dense);
      if (in_place && comes_whole && route.level > 0) {
        return Route{.through = &target_.FastPool(), .shape = operand.extents, .whole = true};
      }
      if (!single_up_to(last_uneven)) return std::nullopt;
      route.through = operand.wants_fast ? &target_.FastPool() : &SlowPoolFor(param);
    }
    route.spilled = target_.Streams() && !operand.wants_fast &&
                    AllowsPool(param, target_.FastPool()) &&
                    (route.through != nullptr || !(operand.resident || StaysCached(operand)));
    return route;
  }

  // The level of what each task has once.
  int64_t TaskLevel() const { return share_.tasks > 1 ? 1 : 0; }

  bool StaysCached(const Operand& operand) const {
    return cache_ && operand.cached && cache_->Keeps(operand.bytes);
  }

  const Pool& SlowPoolFor(const ExternParam& param) const {
    for (auto pool = target_.pools.rbegin(); pool != target_.pools.rend(); ++pool) {
      if (pool->core.read && pool->core.write && AllowsPool(param, *pool)) return *pool;
    }
    return target_.MainPool();
  }

  static int64_t TileBytes(const Operand& operand, const Route& route) {
    return std::accumulate(route.shape.begin(), route.shape.end(),
                           ElementBytes(operand.param->element), std::multiplies<>());
  }

  int64_t FastBytes(const Operand& operand, const Route& route, int64_t stages) const {
    if (route.through != &target_.FastPool()) return operand.task_bytes * (share_.tasks - 1);
    // A tile that is both loaded and stored has a version on its way in and one on its way out.
    const int64_t versions = stages + (stages > 1 && operand.param->mode == Mode::kInOut ? 1 : 0);
    const ExternParam& param = *operand.param;
    const int64_t align = std::max(route.through->align, param.align);
    const int64_t bytes =
        RoundUp(TileBytes(operand, route), align) * (route.level > TaskLevel() ? versions : 1);
    if (share_.tasks == 1 || route.level == 0) return bytes;
    // A task's frame holds the slack of its tiles too.
    return (bytes + RoundUp(param.underread, align) + RoundUp(param.overread, align)) *
           share_.tasks;
  }

  // Tasks make their copies at the same time, and share the bandwidth.
  double CopyCycles(const Operand& operand, const Route& route) const {
    int64_t outer = 1;
    int64_t rows = 1;
    for (size_t d = 0; d < route.shape.size(); outer *= route.shape[d++]) {
      if (route.shape[d] != operand.extents[d]) rows = outer;
    }
    const int64_t bytes = TileBytes(operand, route) * (route.level > 0 ? share_.tasks : 1);
    return static_cast<double>(target_.dma_engines[0].Cycles(rows, bytes));
  }

  // What the core loses to the main pool on this route, which is taken `trips` times.
  double MissCycles(const Operand& operand, const Route& route, double trips) const {
    if (!cache_) return route.spilled ? kSpillCycles + trips * CopyCycles(operand, route) : 0;
    const Mode mode = operand.param->mode;
    if (route.through == nullptr) {
      if (operand.resident || mode == Mode::kScratch || StaysCached(operand)) return 0;
      const double passes = operand.bytes > cache_->bytes
                                ? trips * TileBytes(operand, route) / operand.bytes
                                : PartOf(operand);
      return passes * cache_->MissCycles(operand.bytes);
    }
    // A copy into the main pool takes its destination out of the cache, for whoever comes next.
    double cycles = Writes(mode) && operand.cached ? cache_->MissCycles(operand.bytes) : 0;
    if (route.through != &target_.FastPool()) {
      cycles += (Reads(mode) ? trips : 1) * cache_->MissCycles(TileBytes(operand, route));
    }
    return cycles;
  }

  // How much of it the busiest task takes.
  double PartOf(const Operand& operand) const {
    double part = 1;
    for (const Window& window : operand.windows) {
      part *=
          static_cast<double>(share_.points[window.axis]) / static_cast<double>(axes_[window.axis]);
    }
    return part;
  }

  // Cycles are those of the busiest task.
  std::optional<Plan> Evaluate(const std::vector<int64_t>& tile, const std::vector<int64_t>& loops,
                               int64_t stages) const {
    Plan plan{.tile = tile, .loops = loops, .share = share_, .stages = stages};
    std::vector<double> trips(1 + TaskLevel(), 1);  // Of each level.
    double work = work_cycles_ * share_.fraction;
    if (axes_.size() > 1 && IsShared(std::ssize(axes_) - 1)) work *= kLastAxisFactor;
    double part = 1;
    for (const int64_t axis : loops) {
      const int64_t points = share_.points[axis];
      trips.push_back(trips.back() * static_cast<double>(DivideUp(points, tile[axis])));
      part *= static_cast<double>(tile[axis]) / static_cast<double>(points);
    }
    const double call = work * part + fixed_cycles_;
    double core = work + fixed_cycles_ * trips.back();
    double once = 0;
    double engine = 0;
    double ends = 0;  // The first loads and the last stores, which nothing in the loop can hide.
    double discount = 0;
    double other = share_.tasks > 1 ? SharingCycles(target_) : 0;
    for (const Operand& operand : operands_) {
      std::optional<Route> route = RouteOf(operand, plan);
      if (!route) return std::nullopt;
      const int64_t bytes = FastBytes(operand, *route, stages);
      plan.fast_bytes += bytes;
      if (route->level == 0) plan.once_bytes += bytes;
      if (route->through != nullptr && !target_.Streams())
        core += trips[route->level] * TileBytes(operand, *route) / kCoreBytesPerCycle;
      if (route->through != nullptr && target_.Streams()) {
        const double directions = operand.param->mode == Mode::kInOut ? 2 : 1;
        const double copy = directions * CopyCycles(operand, *route);
        core += directions * trips[route->level] * target_.dma_engines[0].issue_cycles;
        engine += trips[route->level] * copy;
        ends += copy;
        if (route->level == 0) once += copy;
        // Nothing starts a task's own copies before the fork.
        const bool starts_early = route->level == 0 || (stages > 1 && share_.tasks == 1);
        if (operand.constant && supply_ == Supply::kAhead && starts_early) {
          discount += (1 - kHiddenShare) * copy;
        }
      }
      other += MissCycles(operand, *route, trips[route->level]);
      plan.routes.push_back(*std::move(route));
    }
    plan.work = {core, engine, ends, call, other - discount, once};
    plan.call_cycles = Bounded(call);
    plan.cycles = CyclesOf(plan.work, loops.empty() ? 0 : stages, supply_);
    return plan;
  }

  const Target& target_;
  const std::optional<Cache> cache_;
  const bool pipeline_;
  const int64_t threads_;
  const Supply supply_;
  const int64_t budget_;
  std::vector<int64_t> axes_;
  std::vector<int64_t> granules_;       // The whole axis where it cannot be cut.
  std::vector<int64_t> task_granules_;  // Likewise, between tasks.
  // What is being tried.
  Share share_;
  std::vector<std::vector<int64_t>> sizes_;
  bool whole_constants_ = false;

  double work_cycles_ = 0;
  double fixed_cycles_ = 0;
  std::vector<Operand> operands_;
  std::vector<Plan> plans_;
};

}  // namespace

std::vector<Plan> PlansFor(const Module& module, const Op& call, const std::vector<Buffer>& buffers,
                           Supply supply, const PassContext& context) {
  return Planner(module, call, buffers, supply, context).Run();
}

std::optional<Plan> PlanLike(const Plan& tiling, const Module& module, const Op& call,
                             const std::vector<Buffer>& buffers, Supply supply,
                             const PassContext& context, std::span<const ValueId> also_resident) {
  return Planner(module, call, buffers, supply, context, also_resident).Like(tiling);
}

void Work::operator+=(const Work& more) {
  core += more.core;
  engine += more.engine;
  ends += more.ends;
  call += more.call;
  other += more.other;
  once += more.once;
}

double SharingCycles(const Target& target) {
  return static_cast<double>(target.fork_cycles) + kTaskStartCycles;
}

int64_t CyclesOf(const Work& work, int64_t stages, Supply supply) {
  double cycles = stages > 1 ? std::max(work.core + work.ends, work.engine + work.call)
                             : work.core + work.engine;
  if (supply == Supply::kBottleneck && stages != 1) {
    cycles = work.engine + kHiddenShare * (cycles - work.engine);
  }
  return Bounded(cycles + work.other);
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
