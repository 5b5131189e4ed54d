#include "passes/planner/slide.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"
#include "passes/planner/reach.h"

namespace sluice::planner {
namespace {

// More bands share more bytes but cost more calls. With fewer than kEnoughBands, the next axis is
// cut too.
constexpr int64_t kEnoughBands = 12;
constexpr int64_t kMaxBands = 256;

// Whether the node is the first to use the view's buffer, and only writes it, through that view.
bool IsResult(const Graph& graph, int node, const View& view) {
  const Buffer& buffer = graph.buffers[view.buffer];
  return buffer.in_block && !buffer.is_input && buffer.users.front() == node &&
         view.mode == Mode::kOut &&
         std::ranges::count(graph.nodes[node].op->views, view.buffer, &View::buffer) == 1;
}

// An overlay that allows nothing yet, on each buffer of the block that the nodes only read.
std::vector<Overlay> NoOverlays(const Graph& graph, Span span, ValueId result) {
  std::vector<Overlay> overlays;
  for (const ValueId id : graph.BuffersOf(span)) {
    const Buffer& buffer = graph.buffers[id];
    const auto writes = [&](const Node& node) {
      return std::ranges::any_of(
          node.op->views, [&](const View& view) { return view.buffer == id && Writes(view.mode); });
    };
    if (!buffer.in_block || buffer.is_output || std::ranges::any_of(graph.NodesOf(span), writes))
      continue;
    overlays.push_back({id, false, -graph.buffers[result].size, buffer.size});
  }
  return overlays;
}

// Narrows the overlay so that no band writes over what it or a later band reads. `writes` and
// `reads` have a range for each band. For a filter of three rows, on rows of 10 bytes, band b
// writes [10b, 10b + 10) and reads [10b - 10, 10b + 20). So the result starts at least 20 bytes
// below the operand going forwards, and 20 above it going backwards.
void Constrain(const std::vector<Range>& writes, const std::vector<Range>& reads,
               Overlay& overlay) {
  int64_t lowest_unread = kFar;
  for (size_t b = writes.size(); b-- > 0;) {
    lowest_unread = std::min(lowest_unread, reads[b].low);
    overlay.max_forward = std::min(overlay.max_forward, lowest_unread - writes[b].high);
  }
  int64_t highest_unread = -kFar;
  for (size_t b = 0; b < writes.size(); ++b) {
    highest_unread = std::max(highest_unread, reads[b].high);
    overlay.min_backward = std::max(overlay.min_backward, highest_unread - writes[b].low);
  }
}

class NodeSlider {
 public:
  NodeSlider(const Module& module, const Graph& graph, int node, size_t result_view,
             const PassContext& context)
      : module_(module),
        graph_(graph),
        context_(context),
        call_(*graph.nodes[node].op),
        callee_(*module.FindExtern(call_.name)),
        params_(ViewParams(callee_)),
        axes_(call_.attributes.Ints(attr::kAxes)),
        result_view_(result_view),
        slide_{.result = call_.views[result_view].buffer,
               .overlays = NoOverlays(graph, {node, node + 1}, call_.views[result_view].buffer)} {}

  Slide Find() && {
    for (Overlay& overlay : slide_.overlays) overlay.in_place = CanRunInPlace(overlay.operand);
    const std::optional<std::vector<ViewAccess>> accesses = AccessesOf(module_, call_);
    if (!accesses || slide_.overlays.empty()) return std::move(slide_);
    int64_t most_shared = 0;
    for (int64_t axis = 0; axis < std::ssize(axes_); ++axis) {
      std::optional<CallPlan> bands = BandsFrom(axis);
      if (!bands) continue;
      std::vector<Overlay> overlays = OverlaysWith(*bands, *accesses);
      int64_t shared = 0;
      for (Overlay overlay : overlays) {
        overlay.in_place = false;
        shared += SharedBytes(graph_, slide_, overlay);
      }
      if (shared <= most_shared) continue;
      most_shared = shared;
      slide_.overlays = std::move(overlays);
      slide_.bands = std::move(bands);
    }
    return std::move(slide_);
  }

 private:
  // Bands may run in either order, so none may sum into what another does.
  bool CanCutBothWays(int64_t axis) const {
    return CanCut(call_, callee_, axis) && std::ranges::all_of(params_, [&](const ExternParam* p) {
             return p->mode != Mode::kInOut || KeepsTilesApart(*p, axis);
           });
  }

  std::optional<CallPlan> BandsFrom(int64_t first_axis) const {
    CallPlan tiling = {.tile = {axes_.begin(), axes_.end()}};
    int64_t bands = 1;
    for (int64_t axis = first_axis; axis < std::ssize(axes_) && bands < kEnoughBands; ++axis) {
      const int64_t size =
          RoundUp(DivideUp(axes_[axis], kMaxBands / bands), GranuleOf(callee_, axis));
      const bool stays_whole = size >= axes_[axis] || !CanCutBothWays(axis);
      if (stays_whole && axis == first_axis) return std::nullopt;
      if (stays_whole) continue;
      tiling.tile[axis] = size;
      tiling.loops.push_back(axis);
      bands *= DivideUp(axes_[axis], size);
    }
    std::optional<CallPlan> plan =
        PlanWithTiling(tiling, module_, call_, graph_.buffers, Arrival::kLate, context_);
    return plan && CopiesNothing(*plan) ? plan : std::nullopt;
  }

  // What a view reaches in each band, in rising order.
  std::vector<Range> Reaches(const CallPlan& bands, const ViewAccess& access) const {
    std::vector<Range> tile;
    for (const int64_t size : bands.tile) tile.push_back({0, size});
    std::vector<Range> reaches;
    for (size_t depth = 1; depth > 0;) {
      reaches.push_back(access.Reach(tile));
      for (depth = bands.loops.size(); depth > 0; --depth) {
        const int64_t axis = bands.loops[depth - 1];
        const int64_t low = tile[axis].high % axes_[axis];
        tile[axis] = {low, std::min(low + bands.tile[axis], axes_[axis])};
        if (low > 0) break;
      }
    }
    return reaches;
  }

  bool MayEqual(size_t view, size_t other) const {
    const int64_t position = params_[other] - callee_.params.data();
    return std::ranges::count(params_[view]->in_place, position) > 0;
  }

  bool CanRunInPlace(ValueId operand) const {
    const ViewLayout result = LayoutOf(module_.function, call_.views[result_view_]);
    for (size_t v = 0; v < call_.views.size(); ++v) {
      if (call_.views[v].buffer != operand) continue;
      const ViewLayout read = LayoutOf(module_.function, call_.views[v]);
      const bool same = ElementBytes(read.element) == ElementBytes(result.element) &&
                        read.offset == result.offset && read.extents == result.extents &&
                        read.strides == result.strides;
      if (!same || !(MayEqual(result_view_, v) || MayEqual(v, result_view_))) return false;
    }
    return true;
  }

  std::vector<Overlay> OverlaysWith(const CallPlan& bands,
                                    const std::vector<ViewAccess>& accesses) const {
    const std::vector<Range> writes = Reaches(bands, accesses[result_view_]);
    std::vector<Overlay> overlays = slide_.overlays;
    for (Overlay& overlay : overlays) {
      overlay.max_forward = graph_.buffers[overlay.operand].size;
      overlay.min_backward = -graph_.buffers[slide_.result].size;
      for (const ViewAccess& access : accesses) {
        if (access.view->buffer == overlay.operand)
          Constrain(writes, Reaches(bands, access), overlay);
      }
    }
    return overlays;
  }

  const Module& module_;
  const Graph& graph_;
  const PassContext& context_;
  const Op& call_;
  const Extern& callee_;
  const std::vector<const ExternParam*> params_;
  const std::span<const int64_t> axes_;
  const size_t result_view_;
  Slide slide_;
};

// One of a member's views.
struct Use {
  const Member* member = nullptr;
  size_t view = 0;

  Range Reach(int64_t band) const { return member->banded->Reach(view, member->PointsOf(band)); }
};

int64_t MaxForward(const Use& write, const Use& read) {
  const int64_t read_bands = read.member->Bands();
  std::vector<int64_t> lowest_unread(read_bands + 1, kFar);
  for (int64_t band = read_bands; band-- > 0;) {
    lowest_unread[band] = std::min(lowest_unread[band + 1], read.Reach(band).low);
  }
  // Within a tick, only the members before the writer have had their turn.
  const int64_t behind = read.member < write.member ? 0 : 1;
  int64_t most = kFar;
  for (int64_t band = write.member->Bands(); band-- > 0;) {
    const int64_t done = read.member->DoneBy(write.member->TickOf(band) - behind);
    most = std::min(most, lowest_unread[done] - write.Reach(band).high);
  }
  return most;
}

}  // namespace

int64_t SharedBytes(const Graph& graph, const Slide& slide, const Overlay& overlay) {
  const int64_t result = graph.buffers[slide.result].size;
  const int64_t operand = graph.buffers[overlay.operand].size;
  const int64_t most = std::min(result, operand);
  if (overlay.in_place) return most;
  return std::clamp<int64_t>(std::max(overlay.max_forward + result, operand - overlay.min_backward),
                             0, most);
}

Slide SlideOf(const Module& module, const Graph& graph, int node, const PassContext& context) {
  const Op& op = *graph.nodes[node].op;
  const auto result =
      std::ranges::find_if(op.views, [&](const View& view) { return IsResult(graph, node, view); });
  if (op.kind != OpKind::kCall || result == op.views.end()) return {};
  return NodeSlider(module, graph, node, result - op.views.begin(), context).Find();
}

Slide SlideOf(const Graph& graph, const Group& group) {
  std::vector<Use> uses;
  for (const Member& member : group.members) {
    for (size_t v = 0; v < member.banded->accesses.size(); ++v) uses.push_back({&member, v});
  }
  const auto view_of = [](const Use& use) { return use.member->banded->accesses[use.view].view; };
  Slide slide;
  Use write;
  for (const Use& use : uses) {
    const View& view = *view_of(use);
    if (!IsResult(graph, use.member->node, view) || group.FindLocal(view.buffer) != nullptr)
      continue;
    if (slide.result >= 0 && graph.buffers[view.buffer].size < graph.buffers[slide.result].size)
      continue;
    slide.result = view.buffer;
    write = use;
  }
  if (slide.result < 0) return slide;
  slide.overlays = NoOverlays(graph, group.span, slide.result);
  for (Overlay& overlay : slide.overlays) {
    overlay.max_forward = graph.buffers[overlay.operand].size;
    for (const Use& read : uses) {
      if (view_of(read)->buffer != overlay.operand) continue;
      overlay.max_forward = std::min(overlay.max_forward, MaxForward(write, read));
    }
  }
  return slide;
}

bool CopiesNothing(const CallPlan& plan) {
  return std::ranges::all_of(plan.routes, [](const Route& r) { return r.through == nullptr; });
}

}  // namespace sluice::planner
