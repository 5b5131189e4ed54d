#include "passes/planner/pricing.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice::planner {
namespace {

// For a main pool with no known cache: dear enough that any tile that fits is preferred.
constexpr double kSpillCycles = 1 << 24;
// Tasks that share the last of several axes, where channels go, each prepare the same input.
constexpr double kLastAxisFactor = 1.04;
// What the core copies in a cycle, on a target without DMA.
constexpr double kCoreBytesPerCycle = 4;

// The Route::level of a tile that each task copies once: inside the parallel loop, if any.
int64_t TaskLevel(const CallPlan& plan) { return plan.share.tasks > 1 ? 1 : 0; }

}  // namespace

Pricer::Pricer(const Module& module, const Op& call, const std::vector<Buffer>& buffers,
               Arrival arrival, const PassContext& context, std::span<const ValueId> also_resident)
    : target_(context.target),
      cache_(CacheOf(context.target)),
      arrival_(arrival),
      budget_(context.FastPoolBudget()),
      axes_(call.attributes.Ints(attr::kAxes)),
      work_cycles_(static_cast<double>(CallCycles(module, call))) {
  const Extern& callee = *module.FindExtern(call.name);
  if (!axes_.empty()) fixed_cycles_ = callee.attributes.Int(attr::kCycles).value_or(0);
  const std::vector<const ExternParam*> params = ViewParams(callee);
  for (size_t i = 0; i < params.size(); ++i) {
    const View& view = call.views[i];
    Buffer buffer = buffers[view.buffer];
    buffer.resident |= std::ranges::count(also_resident, view.buffer) > 0;
    operands_.push_back(Describe(module.function, view, *params[i], buffer));
  }
}

std::vector<size_t> Pricer::OperandsWithAChoice() const {
  std::vector<size_t> choices;
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = operands_[i];
    if (operand.may_be_fast && !operand.fixed && !(operand.resident && operand.usable_in_place) &&
        AllowsPool(*operand.param, target_.MainPool())) {
      choices.push_back(i);
    }
  }
  std::ranges::stable_sort(choices, std::greater<>(), [&](size_t i) { return operands_[i].bytes; });
  return choices;
}

bool Pricer::DividesConstants(const Share& share) const {
  const auto is_divided = [&](const Window& window) { return IsShared(share, window.axis); };
  return std::ranges::any_of(operands_, [&](const Operand& operand) {
    return operand.constant && std::ranges::any_of(operand.windows, is_divided);
  });
}

Pricer::Operand Pricer::Describe(const Function& function, const View& view,
                                 const ExternParam& param, const Buffer& buffer) const {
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
  operand.may_be_fast = target_.Streams() && AllowsPool(param, target_.FastPool());
  operand.dense = IsDense(layout);
  if (param.mode == Mode::kScratch && buffer.resident) operand.task_bytes = buffer.fast_bytes;
  if (operand.may_be_fast && !operand.fixed && operand.dense) {
    const DmaEngine& engine = target_.dma_engines[0];
    operand.small = ViewBytes(layout).constant() <=
                    std::min(engine.descriptor_cycles * engine.bytes_per_cycle, budget_ / 32);
  }
  const Pool* own_pool = buffer.resident ? &target_.FastPool() : target_.FindPool(type.pool);
  if (own_pool == nullptr && !operand.constant) own_pool = &target_.MainPool();
  const bool caller_suffices =
      buffer.in_block || CallersMemorySuits(type, {param.align, param.underread, param.overread});
  operand.usable_in_place =
      (own_pool == nullptr || (own_pool->core.read && AllowsPool(param, *own_pool))) &&
      (buffer.kind != Buffer::Kind::kParam || buffer.IsStaged() || caller_suffices) &&
      Mod(layout.offset, param.align).Is(0);
  return operand;
}

// Whether every tile gets the same number of indices.
bool Pricer::IsEven(const Window& window, int64_t extent, const CallPlan& plan) const {
  const int64_t size = plan.tile[window.axis];
  const int64_t points = axes_[window.axis];
  return size == points ||
         (points % size == 0 && plan.share.points[window.axis] % size == 0 && window.divisor == 1 &&
          window.pad <= 0 && (points - 1) * window.step - window.pad + window.span <= extent);
}

// How the kernel gets this operand: in place if its pool, alignment and layout allow, and otherwise
// through a tile, inside the innermost loop that cuts it. Nothing if it cannot take such tiles.
std::optional<Route> Pricer::RouteOf(size_t index, const CallPlan& plan,
                                     const Routing& routing) const {
  const Operand& operand = operands_[index];
  const bool wants_fast = operand.may_be_fast && std::ranges::count(routing.outside, index) == 0;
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
    if (cut) route.level = std::max(route.level, depth + TaskLevel(plan));
    if (cut || route.shape[d] != extent) last_cut = d;
    if (!IsEven(window, extent, plan)) {
      first_uneven = std::min(first_uneven, d);
      last_uneven = d;
    }
    // Every tile starts on a multiple of this index.
    const int64_t apart =
        std::gcd(size, IsShared(plan.share, window.axis) ? plan.share.points[window.axis] : 0);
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
  if (operand.fixed)
    return in_place || std::ranges::equal(plan.tile, axes_) ? std::optional(route) : std::nullopt;
  if (!in_place || !operand.usable_in_place || (wants_fast && !operand.resident)) {
    const bool comes_whole = operand.small || (routing.whole_constants && operand.constant &&
                                               wants_fast && operand.dense);
    if (in_place && comes_whole && route.level > 0) {
      return Route{.through = &target_.FastPool(), .shape = operand.extents, .whole = true};
    }
    if (!single_up_to(last_uneven)) return std::nullopt;
    route.through = wants_fast ? &target_.FastPool() : &SlowPoolFor(param);
  }
  route.spilled = target_.Streams() && !wants_fast && AllowsPool(param, target_.FastPool()) &&
                  (route.through != nullptr || !(operand.resident || StaysCached(operand)));
  return route;
}

bool Pricer::StaysCached(const Operand& operand) const {
  return cache_ && operand.cached && cache_->Keeps(operand.bytes);
}

const Pool& Pricer::SlowPoolFor(const ExternParam& param) const {
  for (auto pool = target_.pools.rbegin(); pool != target_.pools.rend(); ++pool) {
    if (pool->core.read && pool->core.write && AllowsPool(param, *pool)) return *pool;
  }
  return target_.MainPool();
}

int64_t Pricer::TileBytes(const Operand& operand, const Route& route) {
  return std::accumulate(route.shape.begin(), route.shape.end(),
                         ElementBytes(operand.param->element), std::multiplies<>());
}

int64_t Pricer::FastBytes(const Operand& operand, const Route& route, const CallPlan& plan) const {
  const int64_t stages = plan.stages;
  if (route.through != &target_.FastPool()) return operand.task_bytes * (plan.share.tasks - 1);
  // A tile that is both loaded and stored has a version on its way in and one on its way out.
  const int64_t versions = stages + (stages > 1 && operand.param->mode == Mode::kInOut ? 1 : 0);
  const ExternParam& param = *operand.param;
  const int64_t align = std::max(route.through->align, param.align);
  const int64_t bytes =
      RoundUp(TileBytes(operand, route), align) * (route.level > TaskLevel(plan) ? versions : 1);
  if (plan.share.tasks == 1 || route.level == 0) return bytes;
  // A task's frame holds the slack of its tiles too.
  return (bytes + RoundUp(param.underread, align) + RoundUp(param.overread, align)) *
         plan.share.tasks;
}

// Tasks make their copies at the same time, and share the bandwidth.
double Pricer::CopyCycles(const Operand& operand, const Route& route, const CallPlan& plan) const {
  int64_t outer = 1;
  int64_t rows = 1;
  for (size_t d = 0; d < route.shape.size(); outer *= route.shape[d++]) {
    if (route.shape[d] != operand.extents[d]) rows = outer;
  }
  const int64_t bytes = TileBytes(operand, route) * (route.level > 0 ? plan.share.tasks : 1);
  return static_cast<double>(target_.dma_engines[0].Cycles(rows, bytes));
}

// What the core loses to the main pool on this route, which is taken `trips` times.
double Pricer::MissCycles(const Operand& operand, const Route& route, double trips,
                          const CallPlan& plan) const {
  if (!cache_) return route.spilled ? kSpillCycles + trips * CopyCycles(operand, route, plan) : 0;
  const Mode mode = operand.param->mode;
  if (route.through == nullptr) {
    if (operand.resident || mode == Mode::kScratch || StaysCached(operand)) return 0;
    double part = 1;  // That the busiest task takes.
    for (const Window& window : operand.windows) {
      part *= static_cast<double>(plan.share.points[window.axis]) /
              static_cast<double>(axes_[window.axis]);
    }
    const bool outgrows_cache = part * operand.bytes * plan.share.tasks > cache_->bytes;
    const double passes = outgrows_cache ? trips * TileBytes(operand, route) / operand.bytes : part;
    return passes * cache_->MissCycles(operand.bytes);
  }
  // A copy into the main pool takes its destination out of the cache, for whoever comes next.
  double cycles = Writes(mode) && operand.cached ? cache_->MissCycles(operand.bytes) : 0;
  if (route.through != &target_.FastPool()) {
    cycles += (Reads(mode) ? trips : 1) * cache_->MissCycles(TileBytes(operand, route));
  }
  return cycles;
}

std::optional<CallPlan> Pricer::Price(CallPlan plan, const Routing& routing) const {
  std::vector<double> trips(1 + TaskLevel(plan), 1);  // Of each level.
  double work = work_cycles_ * plan.share.fraction;
  if (axes_.size() > 1 && IsShared(plan.share, std::ssize(axes_) - 1)) work *= kLastAxisFactor;
  double part = 1;
  for (const int64_t axis : plan.loops) {
    const int64_t points = plan.share.points[axis];
    trips.push_back(trips.back() * static_cast<double>(DivideUp(points, plan.tile[axis])));
    part *= static_cast<double>(plan.tile[axis]) / static_cast<double>(points);
  }
  const double call = work * part + fixed_cycles_;
  double core = work + fixed_cycles_ * trips.back();
  double hoisted = 0;
  double engine = 0;
  double fill_drain =
      0;  // The first loads and the last stores, which nothing in the loop can hide.
  double discount = 0;
  double other = plan.share.tasks > 1 ? SharingCycles(target_) : 0;
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = operands_[i];
    std::optional<Route> route = RouteOf(i, plan, routing);
    if (!route) return std::nullopt;
    const int64_t bytes = FastBytes(operand, *route, plan);
    plan.fast_bytes += bytes;
    if (route->level == 0) plan.hoisted_bytes += bytes;
    if (route->through != nullptr && !target_.Streams())
      core += trips[route->level] * TileBytes(operand, *route) / kCoreBytesPerCycle;
    if (route->through != nullptr && target_.Streams()) {
      const double directions = operand.param->mode == Mode::kInOut ? 2 : 1;
      const double copy = directions * CopyCycles(operand, *route, plan);
      core += directions * trips[route->level] * target_.dma_engines[0].issue_cycles;
      engine += trips[route->level] * copy;
      fill_drain += copy;
      if (route->level == 0) hoisted += copy;
      // Nothing starts a task's own copies before the fork.
      const bool starts_early = route->level == 0 || (plan.stages > 1 && plan.share.tasks == 1);
      if (operand.constant && arrival_ == Arrival::kAhead && starts_early) {
        discount += (1 - kHiddenWeight) * copy;
      }
    }
    other += MissCycles(operand, *route, trips[route->level], plan);
    plan.routes.push_back(*std::move(route));
  }
  plan.work = {core, engine, fill_drain, call, other - discount, hoisted};
  plan.call_cycles = static_cast<int64_t>(std::min<double>(call, kMaxCycles));
  plan.cycles = CyclesOf(plan.work, plan.loops.empty() ? 0 : plan.stages, arrival_);
  return plan;
}

}  // namespace sluice::planner
