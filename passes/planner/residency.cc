#include "passes/planner/residency.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "core/target/cache.h"
#include "passes/planner/arrival.h"
#include "passes/planner/partition.h"
#include "passes/planner/streamed_ways.h"

namespace sluice::planner {
namespace {

constexpr int kImprovementRounds = 3;
// Groups and residents are chosen in turn, each given the other.
constexpr int kGroupingRounds = 2;
// The search swaps no more buffers after this many estimates. Only graphs with hundreds of live
// tensors reach it.
constexpr int64_t kSwapBudget = 1'000'000;
// In choosing groups, this fraction of the engine's cycles is added even where they are hidden: the
// main memory's bandwidth is shared with the rest of the chip.
constexpr double kTrafficWeight = 0.5;

// A plan may be slower by this fraction if it needs less of the main pool. Each round asks for an
// eighth less.
constexpr double kPeakSlowdown = 0.02;
constexpr int64_t kPeakDivisor = 8;
constexpr int kPeakRounds = 6;
constexpr size_t kMaxNewResidents = 2;

// The bytes of some of the buffers, over time.
class Occupancy {
 public:
  explicit Occupancy(size_t nodes) : live_(nodes), starting_(nodes) {}

  void Add(Span life, int64_t bytes) {
    if (life.size() > 0) starting_[life.first] += bytes;
    for (int node = life.first; node < life.end; ++node) live_[node] += bytes;
  }

  // Of those that are live at any of the nodes.
  int64_t During(Span span) const {
    int64_t bytes = live_[span.first];
    for (int node = span.first + 1; node < span.end; ++node) bytes += starting_[node];
    return bytes;
  }

 private:
  std::vector<int64_t> live_;
  std::vector<int64_t> starting_;
};

struct Choice {
  const StreamedWays::Way* way = nullptr;  // Null for a node that is no call.
  Estimate estimate;
};

bool InMainPool(const Buffer& buffer) {
  return buffer.kind == Buffer::Kind::kAlloc && !buffer.resident && !buffer.scratch;
}

bool Spills(const CallPlan& plan) { return std::ranges::any_of(plan.routes, &Route::spilled); }

struct Outcome {
  std::vector<Segment> segments;
  std::vector<Remark> remarks;
  Estimate estimate;
  double traffic = 0;  // In the engine's cycles.
  int64_t main_peak = 0;
  bool is_short_of_room = false;
};

class SegmentChooser {
 public:
  SegmentChooser(const Module& module, Graph& graph, const GroupFinder& finder,
                 const PassContext& context)
      : module_(module),
        context_(context),
        graph_(graph),
        buffers_(graph.buffers),
        finder_(finder),
        ways_(module, graph, finder, context),
        arrivals_(graph.nodes.size()),
        fast_(graph.nodes.size()),
        main_(graph.nodes.size()),
        main_capacity_(context.target.MainPool().size) {
    for (int node = 0; node < std::ssize(graph_.nodes); ++node) {
      overheads_.push_back(Overhead(*graph.nodes[node].op));
      spans_.push_back({node, node + 1});
    }
    for (const Buffer& buffer : buffers_) Count(buffer, 1);
  }

  Outcome Run() {
    if (context_.target.Streams()) {
      arrivals_ = EstimateArrivals(module_, graph_, context_);
      ChooseResidents();
      ChooseGroups();
      LowerMainPeak();
    }
    Outcome outcome = {.estimate = Total()};
    for (const Span span : spans_) {
      const StreamedWays::Way* way = Best(span)->way;
      const Segment& segment = outcome.segments.emplace_back(
          way == nullptr ? Segment{span}
                         : ways_.ToSegment(span, arrivals_[span.first].arrival, *way));
      if (segment.group) {
        outcome.remarks.push_back(ExplainGroup(module_, graph_, finder_, *segment.group,
                                               [&](Span wider) { return EstimateOf(wider); }));
      }
      outcome.traffic += TrafficOf(span, way);
      const Room room = RoomFor(span);
      outcome.main_peak = std::max(outcome.main_peak, main_capacity_ - room.main);
      outcome.is_short_of_room |= segment.group || room.fast < 2 * PrefetchBytes(context_) ||
                                  std::ranges::any_of(segment.plans, Spills);
    }
    for (const Span span : spans_) {
      for (const ValueId id : ways_.InnerBuffers(span)) buffers_[id].resident = true;
    }
    outcome.is_short_of_room |= std::ranges::any_of(buffers_, InMainPool);
    return outcome;
  }

 private:
  // The bytes of the fast pool that are neither tensors nor tiles.
  int64_t Overhead(const Op& op) const {
    const Pool& fast = context_.target.FastPool();
    int64_t bytes = 0;
    for (const DmaEngine& engine : context_.target.dma_engines) {
      if (engine.state_pool == fast.name)
        bytes += RoundUp(engine.state_bytes, fast.align) * context_.Threads();
    }
    if (op.kind == OpKind::kCall) {
      int64_t underread = 0;
      int64_t overread = 0;
      for (const ExternParam* param : ViewParams(*module_.FindExtern(op.name))) {
        underread = std::max(underread, param->underread);
        overread = std::max(overread, param->overread);
      }
      bytes += RoundUp(underread, fast.align) + RoundUp(overread, fast.align);
    }
    for (const Region& region : op.regions) {
      Walk(region, [&](const Op& inner) {
        if (inner.kind != OpKind::kAlloc) return;
        const BufferType& type = module_.function.TypeOf(inner.results[0]);
        if (type.pool == fast.name) bytes += RoundUp(BufferBytes(type).constant(), fast.align);
      });
    }
    return bytes;
  }

  Span LifeOf(const Buffer& buffer) const {
    const std::vector<Node>& nodes = graph_.nodes;
    const auto first = std::ranges::lower_bound(nodes, buffer.first_use, {}, &Node::position);
    const auto end = std::ranges::upper_bound(nodes, buffer.last_use, {}, &Node::position);
    return {static_cast<int>(first - nodes.begin()), static_cast<int>(end - nodes.begin())};
  }

  // The segments that overlap these nodes.
  std::span<const Span> SpansIn(Span nodes) const {
    return {std::ranges::upper_bound(spans_, nodes.first, {}, &Span::end),
            std::ranges::lower_bound(spans_, nodes.end, {}, &Span::first)};
  }

  static int64_t MainBytes(const Buffer& buffer) {
    return buffer.kind == Buffer::Kind::kAlloc && !buffer.resident ? buffer.size : 0;
  }

  void Count(const Buffer& buffer, int64_t times) {
    if (buffer.resident) fast_.Add(LifeOf(buffer), times * buffer.fast_bytes);
    if (MainBytes(buffer) > 0) main_.Add(LifeOf(buffer), times * MainBytes(buffer));
  }

  void ToggleResident(Buffer& buffer) {
    Count(buffer, -1);
    buffer.resident = !buffer.resident;
    Count(buffer, 1);
  }

  // What the other buffers leave free for the segment's tiles and inner buffers.
  struct Room {
    int64_t fast = 0;
    int64_t main = 0;
    int64_t overhead = 0;  // Which is taken from `fast`.
  };

  Room RoomFor(Span span) const {
    int64_t overhead = 0;
    for (int node = span.first; node < span.end; ++node)
      overhead = std::max(overhead, overheads_[node]);
    Room room = {context_.FastPoolBudget() - overhead - fast_.During(span),
                 main_capacity_ - main_.During(span), overhead};
    for (const ValueId id : ways_.InnerBuffers(span)) {
      if (buffers_[id].resident) room.fast += buffers_[id].fast_bytes;
      room.main += MainBytes(buffers_[id]);
    }
    return room;
  }

  bool HasRoom(const Buffer& buffer, int64_t bytes) const {
    return std::ranges::all_of(SpansIn(LifeOf(buffer)),
                               [&](Span span) { return RoomFor(span).fast >= bytes; });
  }

  // Smallest first. Those within a group are left to it.
  std::vector<Buffer*> Candidates() {
    std::vector<Buffer*> candidates;
    for (Buffer& buffer : buffers_) {
      if (!buffer.may_reside) continue;
      const std::span<const Span> spans = SpansIn(LifeOf(buffer));
      const bool gains_from_copy =
          buffer.first_use != buffer.last_use && !context_.goals.optimize_memory;
      const bool is_inner = spans.size() == 1 && spans[0].size() > 1;
      if (buffer.ResidesAsCopy() ? gains_from_copy : !is_inner) candidates.push_back(&buffer);
    }
    std::ranges::stable_sort(candidates, {}, &Buffer::fast_bytes);
    return candidates;
  }

  // A greedy choice of tensors, those of time loops and then the smallest first, then local search.
  // Read-only buffers enter only if the estimate falls, since their copies are not free.
  void ChooseResidents() {
    std::vector<Buffer*> candidates = Candidates();
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const Buffer* buffer) { return std::max(buffer->runs, 1.0); });
    for (Buffer* buffer : candidates) {
      // A tensor that the cache keeps gains little, so it too must lower the estimate.
      if (!buffer->ResidesAsCopy() && !buffer->cached) {
        if (HasRoom(*buffer, buffer->fast_bytes)) ToggleResident(*buffer);
      } else if (buffer->runs > 1) {
        TryToggling({buffer});
      }
    }
    SearchLocally();
    if (std::ranges::none_of(buffers_, &Buffer::IsStaged)) return;
    arrivals_ = EstimateArrivals(module_, graph_, context_);  // The engine now has less to fetch.
    SearchLocally();
  }

  // Local search: moves one buffer into or out of the fast pool, or swaps two whose lives overlap,
  // while the estimate falls.
  void SearchLocally() {
    std::vector<Buffer*> candidates = Candidates();
    std::ranges::reverse(candidates);
    for (int round = 0; round < kImprovementRounds; ++round) {
      bool improved = false;
      for (Buffer* buffer : candidates) {
        improved |= TryToggling({buffer});
        for (Buffer* rival : candidates) {
          if (buffer->resident || evaluations_ > kSwapBudget) break;
          if (rival->resident && rival->first_use <= buffer->last_use &&
              buffer->first_use <= rival->last_use) {
            improved |= TryToggling({rival, buffer});
          }
        }
      }
      if (!improved) break;
    }
  }

  // Keeps the change if it saves cycles. Only the last buffer may be one that enters.
  bool TryToggling(std::initializer_list<Buffer*> toggled) {
    const Buffer& first = **toggled.begin();
    const Buffer& last = **std::rbegin(toggled);
    const Buffer both = {.first_use = std::min(first.first_use, last.first_use),
                         .last_use = std::max(first.last_use, last.last_use)};
    const std::optional<Estimate> before = EstimateDuring(both);
    for (Buffer* buffer : toggled) ToggleResident(*buffer);
    if (!last.resident || HasRoom(last, 0)) {
      const std::optional<Estimate> after = EstimateDuring(both);
      // A tie goes to a tensor that enters without displacing another.
      if (after && (after < before || (after == before && first.resident))) return true;
    }
    for (Buffer* buffer : toggled) ToggleResident(*buffer);
    return false;
  }

  std::optional<Estimate> EstimateDuring(const Buffer& buffer) {
    Estimate sum;
    for (const Span span : SpansIn(LifeOf(buffer))) {
      const std::optional<Choice> choice = Best(span);
      if (!choice) return std::nullopt;
      sum = sum + choice->estimate;
    }
    return sum;
  }

  void ChooseGroups() {
    for (int round = 0; round < kGroupingRounds; ++round) {
      const Partition partition =
          BestPartition(std::ssize(graph_.nodes), [&](Span span) { return EstimateOf(span); });
      if (std::exchange(spans_, partition.spans) == partition.spans) return;
      SearchLocally();
    }
  }

  Estimate Total() {
    Estimate sum;
    for (const Span span : spans_) sum = sum + Best(span)->estimate;
    return sum;
  }

  // All that the search has chosen.
  struct State {
    std::vector<Span> spans;
    std::vector<bool> residents;
  };

  State Save() const {
    State state = {spans_};
    for (const Buffer& buffer : buffers_) state.residents.push_back(buffer.resident);
    return state;
  }

  void Restore(const State& state) {
    spans_ = state.spans;
    for (size_t id = 0; id < buffers_.size(); ++id) {
      if (buffers_[id].resident != state.residents[id]) ToggleResident(buffers_[id]);
    }
  }

  // Lowers the main pool's capacity and chooses groups again, for as long as the plan fits and
  // stays within kPeakSlowdown of the fastest. Groups are chosen given the residents, so a few
  // tensors at the peak are also tried as residents.
  void LowerMainPeak() {
    const Estimate fastest = Total();
    for (int round = 0; round < kPeakRounds && fastest.excess == 0; ++round) {
      const Span busiest = std::ranges::min(spans_, {}, [&](Span s) { return RoomFor(s).main; });
      const int64_t peak = main_capacity_ - RoomFor(busiest).main;
      if (peak <= context_.FastPoolBudget() / 2) return;
      std::vector<Buffer*> new_residents = {nullptr};
      for (Buffer* buffer : Candidates()) {
        const Span life = LifeOf(*buffer);
        if (MainBytes(*buffer) > 0 && buffer->fast_bytes <= context_.FastPoolBudget() / 2 &&
            life.first < busiest.end && busiest.first < life.end &&
            new_residents.size() <= kMaxNewResidents) {
          new_residents.push_back(buffer);
        }
      }
      const int64_t capacity = std::exchange(main_capacity_, peak - peak / kPeakDivisor);
      const State before = Save();
      const bool is_lowered = std::ranges::any_of(new_residents, [&](Buffer* new_resident) {
        if (new_resident != nullptr) ToggleResident(*new_resident);
        ChooseGroups();
        if (Total() <= Estimate{.cycles = fastest.cycles * (1 + kPeakSlowdown)}) return true;
        Restore(before);
        return false;
      });
      if (is_lowered) continue;
      main_capacity_ = capacity;
      return;
    }
  }

  // A group must keep something out of the main pool, or shrink what the program put in the fast
  // one. With threads, it may also save forks.
  std::optional<Estimate> EstimateOf(Span span) {
    const auto has_room = [&](ValueId id) {
      const Buffer& buffer = buffers_[id];
      return buffer.resident && (buffer.may_reside || buffer.scratch);
    };
    if (span.size() > 1 && context_.Threads() == 1 &&
        std::ranges::all_of(ways_.InnerBuffers(span), has_room)) {
      return std::nullopt;
    }
    const std::optional<Choice> choice = Best(span);
    if (!choice) return std::nullopt;
    return choice->estimate + Estimate{.cycles = kTrafficWeight * TrafficOf(span, choice->way)};
  }

  double TrafficOf(Span span, const StreamedWays::Way* way) const {
    return way == nullptr ? 0 : way->engine_cycles * graph_.nodes[span.first].runs;
  }

  // Of the copies that are made before the node, for it and for later ones.
  int64_t StagingCycles(int node) const {
    const DmaEngine& engine = context_.target.dma_engines[0];
    double cycles = 0;
    for (const ValueId id : graph_.nodes[node].buffers) {
      const Buffer& buffer = buffers_[id];
      if (!buffer.IsStaged() || buffer.users.front() != node) continue;
      const bool hidden =
          buffer.kind == Buffer::Kind::kConstant && arrivals_[node].arrival == Arrival::kAhead;
      cycles +=
          engine.issue_cycles + engine.Cycles(1, buffer.fast_bytes) * (hidden ? kHiddenWeight : 1);
    }
    return static_cast<int64_t>(cycles);
  }

  // What a segment costs the next, by leaving no room to prefetch its constants.
  int64_t PrefetchPenalty(Span span, int64_t spare_bytes) const {
    if (!context_.goals.pipeline || span.end == std::ssize(graph_.nodes)) return 0;
    const int64_t wanted = std::min(arrivals_[span.end].constant_bytes, PrefetchBytes(context_));
    return spare_bytes >= wanted ? 0 : wanted / context_.target.dma_engines[0].bytes_per_cycle / 2;
  }

  // The cheapest way that fits. If none does, the smallest: plan-memory will say so. Nothing if the
  // nodes cannot be a group.
  std::optional<Choice> Best(Span span) {
    ++evaluations_;
    const std::vector<StreamedWays::Way>& ways = ways_.Of(span, arrivals_[span.first].arrival);
    if (ways.empty() && span.size() > 1) return std::nullopt;
    if (!context_.target.Streams()) return Choice{ways.empty() ? nullptr : &ways.front()};
    if (ways.empty())
      return Choice{.estimate = {0, static_cast<double>(StagingCycles(span.first))}};
    const Room room = RoomFor(span);
    std::optional<Choice> best;
    for (const StreamedWays::Way& way : ways) {
      const int64_t excess = std::max<int64_t>(way.fast_bytes - std::max<int64_t>(room.fast, 0), 0);
      if (best && excess > 0) break;
      const int64_t cycles = way.cycles + PrefetchPenalty(span, room.fast - way.fast_bytes);
      const Estimate estimate = {excess, static_cast<double>(cycles)};
      if (!best || estimate < best->estimate) best = {&way, estimate};
    }
    best->estimate.cycles *= graph_.nodes[span.first].runs;
    best->estimate.excess +=
        std::max<int64_t>(-room.main, 0) + std::max<int64_t>(-room.fast - room.overhead, 0);
    for (int node = span.first; node < span.end; ++node)
      best->estimate.cycles += static_cast<double>(StagingCycles(node));
    return best;
  }

  const Module& module_;
  const PassContext& context_;
  const Graph& graph_;
  std::vector<Buffer>& buffers_;
  const GroupFinder& finder_;
  StreamedWays ways_;
  std::vector<int64_t> overheads_;  // By node.
  std::vector<NodeArrival> arrivals_;
  std::vector<Span> spans_;
  Occupancy fast_;
  Occupancy main_;
  int64_t main_capacity_;
  int64_t evaluations_ = 0;
};

// The first touches of the main pool's tensors, beyond those that the cache holds at the start.
double WarmingCycles(const std::vector<Buffer>& buffers, const Cache& cache) {
  std::map<int64_t, int64_t> changes;
  for (const Buffer& buffer : buffers) {
    if (!InMainPool(buffer) || !cache.Keeps(buffer.fast_bytes)) continue;
    changes[buffer.first_use] += buffer.fast_bytes;
    changes[buffer.last_use + 1] -= buffer.fast_bytes;
  }
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [position, change] : changes) peak = std::max(peak, live += change);
  return cache.MissCycles(std::max<int64_t>(peak - cache.warm_bytes, 0));
}

}  // namespace

std::vector<Segment> ChooseSegments(const Module& module, Graph& graph, const GroupFinder& finder,
                                    PassContext& context) {
  Graph cached = graph;
  Outcome best = SegmentChooser(module, graph, finder, context).Run();
  const std::optional<Cache> cache = CacheOf(context.target);
  if (cache && best.is_short_of_room) {
    // Tensors share addresses, so a copy into one takes others out of the cache too. Hence either
    // all that are in the main pool count on the cache, or none does.
    for (Buffer& buffer : cached.buffers) buffer.cached = buffer.kind == Buffer::Kind::kAlloc;
    Outcome caching = SegmentChooser(module, cached, finder, context).Run();
    caching.estimate.cycles += WarmingCycles(cached.buffers, *cache);
    const auto is_group = [](const Segment& segment) { return segment.group.has_value(); };
    if (std::ranges::any_of(best.segments, is_group) &&
        caching.main_peak > std::max(best.main_peak, context.FastPoolBudget())) {
      // The first plan paid cycles for a lower peak and less traffic, so this one is charged for
      // those at the same rates.
      caching.estimate.cycles = caching.estimate.cycles * (1 + kPeakSlowdown) +
                                kTrafficWeight * std::max(caching.traffic - best.traffic, 0.0);
    }
    if (caching.estimate < best.estimate) {
      best = std::move(caching);
      graph.buffers = std::move(cached.buffers);
    }
  }
  context.remarks.insert(context.remarks.end(), best.remarks.begin(), best.remarks.end());
  return std::move(best.segments);
}

}  // namespace sluice::planner
