#include "passes/planner/block_ways.h"

#include <algorithm>
#include <numeric>

#include "core/ir/ops.h"

namespace sluice::planner {
namespace {

int64_t MostShared(const Graph& graph, const Slide& slide, bool in_bands) {
  int64_t most = 0;
  for (const Overlay& overlay : slide.overlays) {
    if (in_bands || overlay.in_place) most = std::max(most, SharedBytes(graph, slide, overlay));
  }
  return most;
}

}  // namespace

BlockWays::BlockWays(const Module& module, const Graph& graph, const PassContext& context)
    : module_(module),
      graph_(graph),
      context_(context),
      finder_(module, graph),
      started_(graph.nodes.size() + 1),
      ended_(graph.nodes.size() + 1),
      ways_(graph.nodes.size()) {
  for (const Buffer& buffer : graph.buffers) {
    if (!buffer.in_block || (buffer.users.empty() && !buffer.is_output)) continue;
    started_[buffer.is_input || buffer.users.empty() ? 0 : buffer.users.front() + 1] += buffer.size;
    if (!buffer.is_output) ended_[buffer.users.back() + 1] += buffer.size;
  }
  std::partial_sum(started_.begin(), started_.end(), started_.begin());
  std::partial_sum(ended_.begin(), ended_.end(), ended_.begin());
  for (int first = 0; first < std::ssize(graph.nodes); ++first) {
    AddNode(first);
    const int longest = finder_.LongestRun(first);
    for (int size = 2; size <= longest; ++size) AddGroups({first, first + size});
  }
}

int64_t BlockWays::LiveBytes(Span span) const { return started_[span.end] - ended_[span.first]; }

Slide BlockWays::OverDyingOperands(Slide slide, Span span) const {
  std::erase_if(slide.overlays, [&](const Overlay& overlay) {
    return graph_.buffers[overlay.operand].users.back() >= span.end;
  });
  return slide;
}

void BlockWays::AddNode(int node) {
  const Span span = {node, node + 1};
  const Op& op = *graph_.nodes[node].op;
  const Slide& slide =
      slides_.emplace_back(OverDyingOperands(SlideOf(module_, graph_, node, context_), span));
  const double whole = op.kind == OpKind::kCall ? static_cast<double>(CallCycles(module_, op)) : 0;
  std::vector<Way>& ways = ways_[node].emplace_back();
  ways.push_back({LiveBytes(span) - MostShared(graph_, slide, /*in_bands=*/false), whole});
  if (!slide.bands) return;
  ways.push_back(
      {LiveBytes(span) - MostShared(graph_, slide, /*in_bands=*/true), slide.bands->work.core});
}

const std::optional<CallPlan>& BlockWays::PlanOf(const Member& member) {
  const auto [entry, is_new] = plans_.try_emplace({member.node, member.band});
  if (is_new) {
    entry->second = PlanWithTiling(TilingOf(member, 1), module_, *graph_.nodes[member.node].op,
                                   graph_.buffers, Arrival::kLate, context_);
    if (entry->second && !CopiesNothing(*entry->second)) entry->second.reset();
  }
  return entry->second;
}

void BlockWays::AddGroups(Span span) {
  std::vector<Way>& ways = ways_[span.first].emplace_back();
  // A group is of use only if it takes less than its nodes would, each whole.
  int64_t apart = 0;
  for (int node = span.first; node < span.end; ++node) {
    apart = std::max(apart, LiveBytes({node, node + 1}));
  }
  for (const int64_t band_rows : finder_.BandHeights(span)) {
    const std::optional<Group> group = finder_.Schedule(span, band_rows);
    const auto has_plan = [&](const Member& member) { return PlanOf(member).has_value(); };
    if (!group || !std::ranges::all_of(group->members, has_plan)) continue;
    Way way = {LiveBytes(span) + group->workspace_bytes, GroupOverhead(*group, context_.target),
               band_rows};
    for (const Member& member : group->members) way.cycles += PlanOf(member)->work.core;
    for (const Local& local : group->locals) {
      if (graph_.buffers[local.buffer].in_block) way.bytes -= graph_.buffers[local.buffer].size;
    }
    way.bytes -=
        MostShared(graph_, OverDyingOperands(SlideOf(graph_, *group), span), /*in_bands=*/true);
    if (way.bytes >= apart && band_rows > 1) break;
    ways.push_back(way);
  }
}

const BlockWays::Way* BlockWays::Best(Span span, int64_t capacity) const {
  if (span.size() > std::ssize(ways_[span.first])) return nullptr;
  const std::vector<Way>& ways = ways_[span.first][span.size() - 1];
  const auto best =
      std::ranges::min_element(ways, {}, [&](const Way& way) { return way.Within(capacity); });
  return best == ways.end() ? nullptr : &*best;
}

std::pair<Segment, Slide> BlockWays::ToSegment(Span span, const Way& way) {
  Segment segment = {span};
  if (span.size() == 1) return {segment, slides_[span.first]};
  segment.group = finder_.Schedule(span, way.band_rows);
  for (const Member& member : segment.group->members) segment.plans.push_back(*PlanOf(member));
  return {segment, OverDyingOperands(SlideOf(graph_, *segment.group), span)};
}

}  // namespace sluice::planner
