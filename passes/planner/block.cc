#include "passes/planner/block.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/ir/build.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/views.h"
#include "passes/planner/arrange.h"
#include "passes/planner/block_ways.h"
#include "passes/planner/graph.h"
#include "passes/planner/partition.h"
#include "passes/planner/reorder.h"
#include "passes/planner/segment.h"
#include "passes/planner/slide.h"

namespace sluice::planner {
namespace {

// Live bytes that fit may still not pack, since a group's result only slides forwards. Segments are
// then chosen again, to stay within these parts of the capacity wherever they can.
constexpr std::array kAimPercents = {100, 93, 85, 70, 50};
// If the least capacity does not pack, these are tried: so many quarters of the way from it to the
// best height so far.
constexpr std::array kQuarters = {0, 1, 2};
// What a byte above the aim costs at one node: more than any gain in speed.
constexpr double kCyclesPerByteAboveAim = 1e6;

struct Limits {
  int64_t capacity = 0;
  int64_t aim = 0;  // A soft limit, up to `capacity`: bytes above it count as cycles.
  bool with_groups = true;
};

// Gives kernels a copy of each buffer of the caller's that is not aligned or padded as they ask.
void StageParams(Module& module, const Goals& goals) {
  Function& function = module.function;
  std::vector<Op>& ops = function.body.ops;
  const std::vector<PlacementNeeds> needs = PlacementNeedsOf(module);
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) continue;
    const BufferType type = function.TypeOf(param.value);
    const bool suits = CallersMemorySuits(type, needs[param.value]);
    if (suits || IsPooled(param, goals) || !BufferBytes(type).IsConstant()) continue;
    const ValueId staged =
        function.AddBuffer(function.values[param.value].name + "_staged", {.array = type.array});
    std::vector<size_t> users;
    for (size_t i = 0; i < ops.size(); ++i) {
      const auto redirect = [&](Op& op) {
        for (View& view : op.views) {
          if (view.buffer != param.value) continue;
          view.buffer = staged;
          users.push_back(i);
        }
      };
      redirect(ops[i]);
      for (Region& region : ops[i].regions) WalkMutable(region, redirect);
    }
    const auto insert_copy = [&](size_t place, ValueId from, ValueId to) {
      ops.insert(ops.begin() + static_cast<ptrdiff_t>(place),
                 MakeCopy(WholeView(function, from, Mode::kIn), WholeView(function, to, Mode::kOut),
                          param.location));
    };
    if (Writes(param.mode)) insert_copy(users.back() + 1, staged, param.value);
    if (Reads(param.mode)) insert_copy(users.front(), param.value, staged);
    ops.insert(ops.begin(), MakeAlloc(staged, param.location));
  }
}

// A choice of segments, and the tensors that it leaves.
struct Layout {
  Limits limits;  // That the segments were chosen for.
  int64_t peak = 0;
  std::vector<Segment> segments;
  std::vector<Slide> slides;  // For each of those.
  std::vector<Lifetime> tensors;
  Arrangement arrangement;
};

class BlockPlanner {
 public:
  BlockPlanner(const Module& module, const Graph& graph, const PassContext& context)
      : module_(module), graph_(graph), ways_(module, graph, context) {}

  std::optional<Layout> Fastest(int64_t capacity) {
    if (!CanStayWithin(capacity)) return std::nullopt;
    for (const int percent : kAimPercents) {
      Layout layout = LayOut({capacity, capacity * percent / 100});
      if (std::optional<Arrangement> found = ArrangeWithin(layout.tensors, capacity)) {
        layout.arrangement = *std::move(found);
        return layout;
      }
    }
    return Smallest(capacity);
  }

  std::optional<Layout> Smallest(int64_t most) {
    std::optional<Layout> best;
    std::set<std::vector<std::pair<ValueId, int64_t>>> tried;
    const auto consider = [&](Limits limits) {
      Layout layout = LayOut(limits);
      std::vector<std::pair<ValueId, int64_t>> sizes;
      for (const Lifetime& tensor : layout.tensors) sizes.emplace_back(tensor.id, tensor.bytes);
      if (!tried.insert(std::move(sizes)).second) return;
      std::optional<Arrangement> found = ArrangeLowest(layout.tensors, layout.peak, most + 1);
      if (!found) return;
      most = found->height - 1;
      layout.arrangement = *std::move(found);
      best = std::move(layout);
    };
    const int64_t least = LeastCapacity(most);
    for (const int quarters : kQuarters) {
      const int64_t capacity = least + (most - least) * quarters / 4;
      for (const int percent : kAimPercents) {
        if (least <= most) consider({capacity, capacity * percent / 100});
      }
    }
    if (least <= most) consider({.with_groups = false});
    return best;
  }

  void Explain(const Layout& layout, const std::map<ValueId, Placement>& places,
               std::vector<Remark>& remarks) const {
    for (size_t s = 0; s < layout.segments.size(); ++s) {
      const Segment& segment = layout.segments[s];
      const Slide& slide = layout.slides[s];
      if (segment.group) {
        remarks.push_back(ExplainGroup(module_, graph_, ways_.finder(), *segment.group,
                                       [&](Span span) { return EstimateOf(span, layout.limits); }));
      }
      for (const Overlay& overlay : slide.overlays) {
        const auto [offset, sweep] = places.at(slide.result);
        const int64_t distance = offset - places.at(overlay.operand).offset;
        if (distance <= -graph_.buffers[slide.result].size ||
            distance >= graph_.buffers[overlay.operand].size) {
          continue;
        }
        const char* how = sweep == Sweep::kWhole     ? " is computed in place of "
                          : sweep == Sweep::kForward ? " slides forwards over "
                                                     : " slides backwards over ";
        remarks.push_back({graph_.nodes[graph_.buffers[slide.result].users.front()].op->location,
                           absl::StrCat(NameOf(module_.function, slide.result), how,
                                        NameOf(module_.function, overlay.operand))});
      }
    }
  }

 private:
  std::optional<Estimate> EstimateOf(Span span, Limits limits) const {
    const BlockWays::Way* way = ways_.Best(span, limits.aim);
    if (way == nullptr || (span.size() > 1 && !limits.with_groups)) return std::nullopt;
    const auto above_aim = static_cast<double>(way->Within(limits.aim).excess * span.size());
    Estimate estimate = way->Within(limits.capacity);
    estimate.cycles *= graph_.nodes[span.first].runs;
    return estimate + Estimate{.cycles = kCyclesPerByteAboveAim * above_aim};
  }

  Partition PartitionFor(Limits limits) const {
    return BestPartition(std::ssize(graph_.nodes),
                         [&](Span span) { return EstimateOf(span, limits); });
  }

  // Whether some partition's live bytes fit. They may still not pack.
  bool CanStayWithin(int64_t capacity) const {
    return PartitionFor({capacity, capacity}).total.excess == 0;
  }

  // Above `most` if that is not enough.
  int64_t LeastCapacity(int64_t most) const {
    int64_t too_little = -1;
    int64_t enough = most + 1;
    while (enough - too_little > 1) {
      const int64_t middle = too_little + (enough - too_little) / 2;
      (CanStayWithin(middle) ? enough : too_little) = middle;
    }
    return enough;
  }

  Layout LayOut(Limits limits) {
    Layout layout = {.limits = limits};
    std::vector<ValueId> unused;
    for (ValueId id = 0; id < graph_.buffers.size(); ++id) {
      const Buffer& buffer = graph_.buffers[id];
      if (!buffer.in_block || !(buffer.is_input || (buffer.is_output && buffer.users.empty())))
        continue;
      layout.tensors.push_back({id, buffer.size, buffer.align});
      if (!buffer.is_output && buffer.users.empty()) unused.push_back(id);
    }
    if (!unused.empty()) layout.tensors.back().freed_after = unused;
    for (const Span span : PartitionFor(limits).spans) {
      const BlockWays::Way& way = *ways_.Best(span, limits.aim);
      auto [segment, slide] = ways_.ToSegment(span, way);
      AddLifetimes(segment, slide, layout.tensors);
      layout.peak = std::max(layout.peak, (span.size() > 1 ? way : *ways_.Best(span, 0)).bytes);
      layout.segments.push_back(std::move(segment));
      layout.slides.push_back(std::move(slide));
    }
    return layout;
  }

  // A group's workspace is listed as one tensor, under the id of its first local.
  void AddLifetimes(const Segment& segment, const Slide& slide,
                    std::vector<Lifetime>& tensors) const {
    const std::optional<Group>& group = segment.group;
    std::vector<ValueId> ending;
    for (const ValueId id : graph_.BuffersOf(segment.span)) {
      const Buffer& buffer = graph_.buffers[id];
      if (!buffer.in_block || (group && group->FindLocal(id) != nullptr)) continue;
      if (segment.span.Has(buffer.users.front()) && !buffer.is_input && id != slide.result)
        tensors.push_back({id, buffer.size, buffer.align});
      if (segment.span.Has(buffer.users.back()) && !buffer.is_output) ending.push_back(id);
    }
    if (slide.result >= 0) {
      const Buffer& result = graph_.buffers[slide.result];
      tensors.push_back(
          {slide.result, result.size, result.align, slide.overlays, group || slide.bands});
    }
    if (group) {
      ending.push_back(group->locals[0].buffer);
      tensors.push_back({ending.back(), group->workspace_bytes, group->workspace_align});
    }
    for (const ValueId id : ending) tensors.back().freed_after.push_back(id);
  }

  const Module& module_;
  const Graph& graph_;
  BlockWays ways_;
};

// Of every buffer in the block.
std::map<ValueId, Placement> PlacesIn(const Layout& layout, const Graph& graph) {
  std::map<ValueId, Placement> places;
  for (size_t t = 0; t < layout.tensors.size(); ++t) {
    places[layout.tensors[t].id] = layout.arrangement.placements[t];
  }
  for (const Segment& segment : layout.segments) {
    if (!segment.group) continue;
    const int64_t start = places.extract(segment.group->locals[0].buffer).mapped().offset;
    for (const Local& local : segment.group->locals) {
      if (graph.buffers[local.buffer].in_block) places[local.buffer] = {start + local.offset};
    }
  }
  return places;
}

void Tie(Function& function, const std::map<ValueId, Placement>& places) {
  const auto tie = [&](ValueId id, Attributes& attributes) {
    const auto place = places.find(id);
    if (place == places.end()) return;
    attributes.Set(attr::kTie, std::string("tensors"));
    attributes.Set(attr::kTieOffset, place->second.offset);
  };
  for (Param& param : function.params) tie(param.value, param.attributes);
  WalkMutable(function.body, [&](Op& op) {
    if (op.kind == OpKind::kAlloc) tie(op.results[0], op.attributes);
  });
}

void ReorderForSlides(Module& module, const PassContext& context) {
  const Graph graph = ReadGraph(module, context);
  std::vector<Slide> slides;
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    slides.push_back(SlideOf(module, graph, node, context));
  }
  Reorder(module.function, graph, LowPeakOrder(graph, slides));
}

// Scratch that must stay out of the fast pool keeps the whole block out with it. This takes such
// scratch from the block, and returns its bytes.
int64_t LeaveOutSlowScratch(const Module& module, const Pool& fast, Graph& graph) {
  int64_t bytes = 0;
  for (const Node& node : graph.nodes) {
    if (node.op->kind != OpKind::kCall) continue;
    const std::vector<const ExternParam*> params = ViewParams(*module.FindExtern(node.op->name));
    for (size_t v = 0; v < params.size(); ++v) {
      if (params[v]->mode != Mode::kScratch || AllowsPool(*params[v], fast)) continue;
      Buffer& scratch = graph.buffers[node.op->views[v].buffer];
      if (std::exchange(scratch.in_block, false)) bytes += scratch.size;
    }
  }
  return bytes;
}

// Shares among threads the calls that run whole, where that takes no memory. Groups and sliding
// calls are left alone, since their bands must run in order.
void ShareWholeCalls(const Module& module, const Graph& graph, const PassContext& context,
                     std::vector<Segment>& segments) {
  if (context.Threads() == 1) return;
  std::vector<Buffer> buffers = graph.buffers;
  for (Buffer& buffer : buffers) {  // Each has its place in the block.
    buffer.pinned = true;
    buffer.per_task = false;
  }
  for (Segment& segment : segments) {
    const Op& op = *graph.nodes[segment.span.first].op;
    if (!segment.plans.empty() || op.kind != OpKind::kCall) continue;
    const CallPlan plan = PlansFor(module, op, buffers, Arrival::kLate, context)[0];
    if (plan.share.tasks > 1 && CopiesNothing(plan)) segment.plans = {plan};
  }
}

// Rewrites the module if a block fits, and returns its size. `graph` is the module's.
std::optional<int64_t> Apply(Module& module, const Graph& graph, BlockGoal goal,
                             PassContext& context) {
  BlockPlanner planner(module, graph, context);
  std::optional<Layout> layout =
      goal.least_memory ? planner.Smallest(goal.capacity) : planner.Fastest(goal.capacity);
  if (!layout) return std::nullopt;

  const std::map<ValueId, Placement> places = PlacesIn(*layout, graph);
  planner.Explain(*layout, places, context.remarks);
  for (size_t s = 0; s < layout->segments.size(); ++s) {
    const Slide& slide = layout->slides[s];
    if (!slide.bands || places.at(slide.result).sweep == Sweep::kWhole) continue;
    layout->segments[s].plans.emplace_back(*slide.bands).backward =
        places.at(slide.result).sweep == Sweep::kBackward;
  }
  ShareWholeCalls(module, graph, context, layout->segments);
  Rewrite(module, graph, layout->segments, context);
  Tie(module.function, places);
  return layout->arrangement.height;
}

}  // namespace

std::optional<int64_t> PlanBlock(Module& module, BlockGoal goal, PassContext& context) {
  PassContext without_dma = {.target = context.target, .goals = context.goals};
  without_dma.target.dma_engines.clear();
  Module planned = module;
  StageParams(planned, context.goals);
  ReorderForSlides(planned, without_dma);
  Module split = planned;
  std::optional<int64_t> size = Apply(planned, ReadGraph(planned, without_dma), goal, without_dma);
  if (!size) return std::nullopt;

  // The block may go to the fast pool if that takes no more in all.
  PassContext split_context = {.target = without_dma.target, .goals = context.goals};
  Graph graph = ReadGraph(split, split_context);
  const Pool& fast = context.target.FastPool();
  const int64_t scratch = LeaveOutSlowScratch(split, fast, graph);
  goal.capacity = RoundUp(*size, fast.align) - scratch;
  const bool splits = scratch > 0 && Apply(split, graph, goal, split_context);
  module = std::move(splits ? split : planned);
  for (Remark& remark : (splits ? split_context : without_dma).remarks) {
    context.remarks.push_back(std::move(remark));
  }
  return size;
}

}  // namespace sluice::planner
