#include "passes/planner/group_loop.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/ir/build.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/planner/loops.h"
#include "passes/planner/slabs.h"

namespace sluice::planner {
namespace {

void AddIf(const Expr& condition, std::vector<Op> ops, std::vector<Op>& into) {
  if (condition.Is(1)) {
    std::ranges::move(ops, std::back_inserter(into));
  } else {
    const Location location = ops.back().location;
    into.push_back(MakeIf(condition, std::move(ops), {}, location));
  }
}

// The pipeliner moves a copy ahead only if it has an `if` of its own.
std::vector<Op> WithGuardedCopies(const std::vector<Op>& ops, const Expr& condition) {
  std::vector<Op> guarded;
  for (const Op& op : ops) AddIf(IsCopy(op) ? condition : 1, {op}, guarded);
  return guarded;
}

std::vector<TileRange> TileOf(const Member& member, const Expr& band) {
  const int64_t points = member.banded->Points();
  Expr start = band * member.band - member.skew;
  Expr end = start + member.band;
  if (member.skew > 0) start = Max(start, 0);
  if ((points + member.skew) % member.band != 0) end = Min(end, points);
  std::vector<TileRange> tile;
  for (const int64_t extent : member.banded->axes) tile.push_back({0, extent});
  tile[member.banded->axis] = {start, end - start};
  return tile;
}

// values[index].
Expr LookUp(const std::vector<int64_t>& values, const Expr& index) {
  Expr chain = values.back();
  bool is_linear = true;
  for (int64_t i = std::ssize(values) - 2; i >= 0; --i) {
    chain = Select(Equal(index, i), values[i], chain);
    is_linear &= values[i + 1] - values[i] == values[1] - values[0];
  }
  return is_linear ? index * (values[1] - values[0]) + values[0] : chain;
}

class GroupLoopBuilder {
 public:
  GroupLoopBuilder(Module& module, const Graph& graph, const Segment& segment, const Expr& task)
      : module_(module),
        function_(module.function),
        graph_(graph),
        segment_(segment),
        group_(*segment.group),
        task_(task),
        tick_(Expr::Value(function_.AddScalar("tick"))) {}

  std::vector<Op> Build(const std::vector<Op>& nodes) && {
    const Location location = nodes.front().location;
    std::ranges::copy_if(nodes, std::back_inserter(outside_.before),
                         [](const Op& op) { return op.kind == OpKind::kFill; });
    LoopLevel& own = group_.slabs.empty() ? outside_ : in_task_;
    for (const Local& local : group_.locals) {
      if (!local.outlasts_tick) continue;
      own.before.push_back(AllocOf(local));
      own.frees.push_back(FreeOf(local, location));
    }
    for (int m = 0; m < std::ssize(group_.members); ++m) {
      AddMember(m, nodes[group_.members[m].node - segment_.span.first]);
    }
    for (const Local& local : group_.locals) {
      if (local.is_ring) function_.TypeOf(local.buffer).array = FlatArray(local);
    }
    return Around(std::move(outside_), group_.slabs.empty()
                                           ? Loop(tick_.value(), group_.ticks, location)
                                           : LoopInTasks(location));
  }

 private:
  // A member's bands in this task, [first, end).
  struct Bands {
    Expr newest;  // So far, or `end` or more.
    Expr first;
    Expr end;
  };

  Op Loop(ValueId index, int64_t trips, Location location) {
    Op loop = MakeFor(index, 0, trips, 1, std::move(body_), location);
    loop.attributes.Set(attr::kNumStages, segment_.plans[0].stages);
    return loop;
  }

  // Every task makes as many trips as the longest slab has ticks, since a loop of a known length is
  // pipelined with less code.
  Op LoopInTasks(Location location) {
    int64_t trips = 0;
    const Expr first = ByTask("first_tick", location, [&](const Slab& slab) {
      const Range ticks = TicksOf(group_, slab);
      trips = std::max(trips, ticks.high - ticks.low);
      return ticks.low;
    });
    const ValueId trip = function_.AddScalar("turn");
    body_.insert(body_.begin(), MakeLet(tick_.value(), first + Expr::Value(trip), location));
    Op loop = Loop(trip, trips, location);
    return MakeParallel(task_.value(), group_.Tasks(), Around(std::move(in_task_), std::move(loop)),
                        location);
  }

  Expr ByTask(const char* name, Location location, absl::FunctionRef<int64_t(const Slab&)> of) {
    std::vector<int64_t> values;
    for (const Slab& slab : group_.slabs) values.push_back(of(slab));
    const ValueId scalar = function_.AddScalar(name);
    in_task_.before.push_back(MakeLet(scalar, LookUp(values, task_), location));
    return Expr::Value(scalar);
  }

  Bands BandsOf(int m, Location location) {
    const Expr newest = Expr::Value(function_.AddScalar("band"));
    if (group_.slabs.empty()) return {newest, 0, group_.members[m].Bands()};
    return {newest, ByTask("first_band", location, [&](const Slab& slab) { return slab[m].low; }),
            ByTask("end_band", location, [&](const Slab& slab) { return slab[m].high; })};
  }

  ArrayType FlatArray(const Local& ring) const {
    const ElementType element = function_.TypeOf(ring.buffer).array.element;
    return {element, {DivideUp(ring.Bytes(), ElementBytes(element))}};
  }

  Op AllocOf(const Local& local) const {
    return function_.body.ops[graph_.buffers[local.buffer].definition];
  }

  Op FreeOf(const Local& local, Location location) const {
    Op free = MakeFree(function_, local.buffer, location);
    if (local.is_ring) free.views[0].subscripts = {{.extent = FlatArray(local).shape[0]}};
    return free;
  }

  // Whether the member has a band in this tick.
  Expr IsDue(int m) const {
    const Member& member = group_.members[m];
    Expr due = 1;
    const auto require = [&](const Expr& more) { due = due.Is(1) ? more : And(due, more); };
    const int64_t last = member.TickOf(member.Bands() - 1);
    if (group_.slabs.empty()) {
      if (member.delay > 0) require(LessEqual(member.delay, tick_));
      if (last + 1 < group_.ticks) require(LessEqual(tick_, last));
    } else {
      require(LessEqual(bands_[m].first, bands_[m].newest));
      require(Less(bands_[m].newest, bands_[m].end));
    }
    const auto [bands, ticks] = member.pace;
    if (bands < ticks) require(Less(Mod((tick_ - member.delay) * bands, ticks), bands));
    return due;
  }

  void AddMember(int m, const Op& whole) {
    const Member& member = group_.members[m];
    const Expr band = bands_.emplace_back(BandsOf(m, whole.location)).newest;
    body_.push_back(MakeLet(band.value(),
                            Div((tick_ - member.delay) * member.pace.bands, member.pace.ticks),
                            whole.location));

    LoopLevel level;
    Op call = CallThroughTiles(module_, whole, segment_.plans[m], TileOf(member, band),
                               std::array{&outside_, &level});
    for (size_t v = 0; v < call.views.size(); ++v) {
      const Local* local = group_.FindLocal(call.views[v].buffer);
      if (local != nullptr && local->is_ring)
        IntoRing(*local, m, *member.banded->rows[v], call.views[v]);
    }
    LoopLevel work;
    for (const Local& local : group_.locals) {
      if (local.first == m && local.history > 0) ShiftRing(local, whole, work.before);
      if (local.outlasts_tick) continue;
      LoopLevel& scope = local.is_ring ? level : work;
      if (local.first == m) scope.before.push_back(AllocOf(local));
      if (local.last == m) scope.frees.push_back(FreeOf(local, whole.location));
    }
    const Expr due = IsDue(m);
    std::ranges::move(WithGuardedCopies(level.before, due), std::back_inserter(body_));
    // Directly in the loop's body, scratch would live for the whole loop and rings would be shifted
    // by DMA. An `if` hides them from the pipeliner.
    const bool needs_block = !work.before.empty() && segment_.plans[m].stages > 1;
    std::vector<Op> ops = Around(std::move(work), std::move(call));
    if (needs_block) {
      body_.push_back(MakeIf(due, std::move(ops), {}, whole.location));
    } else {
      AddIf(due, std::move(ops), body_);
    }
    std::ranges::move(WithGuardedCopies(level.stores, due), std::back_inserter(body_));
    std::ranges::move(level.frees, std::back_inserter(body_));
  }

  // Turns a view of the whole tensor into a view of the same rows in its ring. The writer's newest
  // band always starts at byte `history` of the ring.
  void IntoRing(const Local& ring, int m, const Rows& rows, View& view) const {
    const Member& member = group_.members[m];
    const Member& writer = group_.members[ring.first];
    const int64_t ring_rows = ring.Bytes() / rows.bytes;
    view.as = IndexedArray(function_, view);
    view.as->shape[rows.dimension] = ring_rows;
    Expr& start = view.subscripts[rows.dimension].start;
    const int64_t last_band = member.Bands() - 1;
    Expr newest = bands_[ring.first].newest;
    const bool outlasts_writer = group_.slabs.empty()
                                     ? member.TickOf(last_band) >= writer.TickOf(writer.Bands())
                                     : m != ring.first;
    if (outlasts_writer) newest = Min(newest, bands_[ring.first].end - 1);
    start = start - newest * (ring.band_bytes / rows.bytes) +
            (ring.history + ring.skew_bytes) / rows.bytes;
    // A band that lies wholly in the padding reads no row, but its view must still be in the ring.
    if (rows.BytesFor(member.PointsOf(0)).empty() ||
        rows.BytesFor(member.PointsOf(last_band)).empty()) {
      start = Min(Max(start, 0), ring_rows - 1);
    }
  }

  // Moves the history down by one band, to make room for the next. It goes a band at a time, oldest
  // first, so that no copy overlaps itself or reads what has not been written yet.
  void ShiftRing(const Local& ring, const Op& writer, std::vector<Op>& ops) const {
    const Bands& bands = bands_[ring.first];
    const ArrayType bytes = {ElementType::kI8, {ring.Bytes()}};
    for (int64_t age = DivideUp(ring.history, ring.band_bytes); age > 0; --age) {
      const int64_t high = ring.history - (age - 1) * ring.band_bytes;
      Expr low = std::max<int64_t>(high - ring.band_bytes, 0);
      if (high - low.constant() > ring.band_bytes - ring.skew_bytes) {
        low = Max(low, ring.history + ring.skew_bytes - bands.newest * ring.band_bytes);
      }
      const Expr size = high - low;
      const Op copy = CopyFor(writer, {ring.buffer, bytes, {{low + ring.band_bytes, size}}},
                              {ring.buffer, bytes, {{low, size}}});
      AddIf(LessEqual(bands.first + age, bands.newest), {copy}, ops);
    }
  }

  Module& module_;
  Function& function_;
  const Graph& graph_;
  const Segment& segment_;
  const Group& group_;
  const Expr task_;
  const Expr tick_;
  std::vector<Bands> bands_;  // By member.
  LoopLevel outside_;
  LoopLevel in_task_;
  std::vector<Op> body_;
};

}  // namespace

std::vector<Op> BuildGroupLoop(Module& module, const Graph& graph, const Segment& segment,
                               const std::vector<Op>& nodes, const Expr& task) {
  return GroupLoopBuilder(module, graph, segment, task).Build(nodes);
}

}  // namespace sluice::planner
