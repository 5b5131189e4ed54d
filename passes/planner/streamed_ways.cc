#include "passes/planner/streamed_ways.h"

#include <algorithm>
#include <utility>

#include "core/ir/integers.h"
#include "passes/planner/slabs.h"

namespace sluice::planner {
namespace {

bool Has(const std::vector<ValueId>& set, ValueId id) { return std::ranges::count(set, id) > 0; }

// A tile of a tensor that passes between members would be stored and loaded in the same loop.
bool TakesLinksInPlace(const Group& group, const Member& member, const CallPlan& plan) {
  for (size_t v = 0; v < plan.routes.size(); ++v) {
    const ValueId id = member.banded->accesses[v].view->buffer;
    const bool is_link = group.FindLocal(id) != nullptr || Has(group.whole_links, id);
    if (is_link && plan.routes[v].through != nullptr) return false;
  }
  return true;
}

}  // namespace

StreamedWays::StreamedWays(const Module& module, const Graph& graph, const GroupFinder& finder,
                           const PassContext& context)
    : module_(module), graph_(graph), context_(context), finder_(finder) {
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    longest_runs_.push_back(finder_.LongestRun(node));
  }
}

std::vector<ValueId> StreamedWays::InnerBuffers(Span span) const {
  if (span.size() == 1 || span.size() > longest_runs_[span.first]) return {};
  std::vector<ValueId> inner = graph_.BuffersOf(span);
  std::erase_if(inner, [&](ValueId id) {
    const Buffer& buffer = graph_.buffers[id];
    return !buffer.movable || buffer.pinned || !(buffer.may_reside || buffer.resident) ||
           !span.Has(buffer.users.front()) || !span.Has(buffer.users.back());
  });
  return inner;
}

StreamedWays::Residents StreamedWays::ResidentsOf(Span span,
                                                  const std::vector<ValueId>& inner) const {
  Residents residents;
  for (const Node& node : graph_.NodesOf(span)) {
    for (const ValueId id : node.buffers)
      residents.push_back(graph_.buffers[id].resident || Has(inner, id));
  }
  return residents;
}

const std::vector<StreamedWays::Way>& StreamedWays::Of(Span span, Arrival arrival) {
  const std::vector<ValueId> inner = InnerBuffers(span);
  const auto [entry, is_new] = ways_.try_emplace({span, arrival, ResidentsOf(span, inner)});
  auto& [ways, plans] = entry->second;
  const Op& first = *graph_.nodes[span.first].op;
  if (is_new && !inner.empty()) {
    ways = GroupWays(span, arrival, inner);
  } else if (is_new && span.size() == 1 && first.kind == OpKind::kCall) {
    plans = PlansFor(module_, first, graph_.buffers, arrival, context_);
    for (const CallPlan& plan : plans)
      ways.push_back({plan.fast_bytes, plan.cycles, plan.work.engine, &plan});
  }
  return ways;
}

const std::optional<CallPlan>& StreamedWays::PlanOf(const Member& member, int64_t stages,
                                                    Arrival arrival,
                                                    const std::vector<ValueId>& inner) {
  const auto [entry, is_new] =
      band_plans_.try_emplace({member.node, member.band, stages, arrival,
                               ResidentsOf({member.node, member.node + 1}, inner)});
  if (is_new) {
    entry->second = PlanWithTiling(TilingOf(member, stages), module_, *graph_.nodes[member.node].op,
                                   graph_.buffers, arrival, context_, inner);
  }
  return entry->second;
}

// A pipelined loop keeps all its rings throughout, but its calls' scratch one at a time. Nothing if
// a ring cannot be in the fast pool.
std::optional<int64_t> StreamedWays::InnerBytes(const Group& group,
                                                const std::vector<ValueId>& inner) const {
  const auto is_outside = [&](const Local& l) { return l.is_ring && !Has(inner, l.buffer); };
  if (std::ranges::any_of(group.locals, is_outside)) return std::nullopt;
  int64_t bytes = 0;
  std::vector<int64_t> scratch(group.members.size());
  for (const ValueId id : inner) {
    const Buffer& buffer = graph_.buffers[id];
    const Local* local = group.FindLocal(id);
    if (local == nullptr) {
      bytes += buffer.fast_bytes;
    } else {
      (local->is_ring ? bytes : scratch[local->first]) += RoundUp(local->Bytes(), buffer.align);
    }
  }
  return bytes + std::ranges::max(scratch);
}

// Each task has its own rings and tiles, but for those outside the loop.
std::optional<StreamedWays::Way> StreamedWays::WayOf(const Group& group, int64_t inner_bytes,
                                                     int64_t stages, Arrival arrival,
                                                     const std::vector<ValueId>& inner) {
  const int64_t tasks = group.Tasks();
  Way way = {.fast_bytes = inner_bytes * tasks, .stages = stages, .has_slabs = tasks > 1};
  CycleCounts work = {.core = GroupOverhead(group, context_.target)};
  const double overhead = work.core;
  std::vector<CycleCounts> works;
  for (const Member& member : group.members) {
    const std::optional<CallPlan>& plan = PlanOf(member, stages, arrival, inner);
    if (!plan || !TakesLinksInPlace(group, member, *plan)) return std::nullopt;
    way.fast_bytes += plan->hoisted_bytes + (plan->fast_bytes - plan->hoisted_bytes) * tasks;
    work += works.emplace_back(plan->work);
  }
  if (tasks > 1) {
    work = SharedWork(group, works, overhead);
    work.other += SharingCycles(context_.target);
  }
  way.cycles = CyclesOf(work, stages, arrival);
  way.engine_cycles = work.engine;
  return way;
}

std::vector<StreamedWays::Way> StreamedWays::GroupWays(Span span, Arrival arrival,
                                                       const std::vector<ValueId>& inner) {
  std::vector<Way> ways;
  for (const int64_t band_rows : finder_.BandHeights(span, context_.Threads())) {
    std::optional<Group> group = finder_.Schedule(span, band_rows);
    const std::optional<int64_t> inner_bytes = group ? InnerBytes(*group, inner) : std::nullopt;
    if (!inner_bytes) continue;
    if (*inner_bytes > context_.FastPoolBudget()) break;
    const auto add = [&] {
      for (int64_t stages = 1; stages <= (context_.goals.pipeline ? 2 : 1); ++stages) {
        std::optional<Way> way = WayOf(*group, *inner_bytes, stages, arrival, inner);
        if (way) ways.emplace_back(*way).band_rows = band_rows;
      }
    };
    add();
    group->slabs = SlabsOf(*group, graph_.buffers, context_.Threads());
    if (!group->slabs.empty()) add();
  }
  std::ranges::stable_sort(ways, {}, &Way::fast_bytes);
  return ways;
}

Segment StreamedWays::ToSegment(Span span, Arrival arrival, const Way& way) {
  if (way.plan != nullptr) return {span, std::nullopt, {*way.plan}};
  Segment segment = {span, finder_.Schedule(span, way.band_rows)};
  if (way.has_slabs)
    segment.group->slabs = SlabsOf(*segment.group, graph_.buffers, context_.Threads());
  const std::vector<ValueId> inner = InnerBuffers(span);
  for (const Member& member : segment.group->members) {
    segment.plans.push_back(*PlanOf(member, way.stages, arrival, inner));
  }
  return segment;
}

}  // namespace sluice::planner
