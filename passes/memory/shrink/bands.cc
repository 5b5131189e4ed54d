#include "passes/memory/shrink/bands.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/ir/build.h"
#include "core/ir/integers.h"
#include "core/ir/ir.h"
#include "core/ir/ops.h"
#include "core/ir/tiling.h"
#include "core/ir/views.h"
#include "passes/memory/shrink/steps.h"

namespace sluice::memory {
namespace {

// More bands share more bytes but cost more calls. With fewer than the first, the next axis is cut
// too.
constexpr int64_t kEnoughBands = 12;
constexpr int64_t kMaxBands = 256;

constexpr int64_t kFar = std::numeric_limits<int64_t>::max() / 4;

// The bytes [low, high) of a buffer. The default is empty.
struct Reach {
  int64_t low = kFar;
  int64_t high = -kFar;
};

// Bands may run in either order, so none may write what another does.
bool CanCut(const Extern& callee, int64_t axis) {
  const auto keeps_bands_apart = [&](const Window& w) {
    return w.axis == axis && w.span <= w.step && w.divisor == 1;
  };
  return std::ranges::all_of(ViewParams(callee), [&](const ExternParam* param) {
    return param->mode == Mode::kIn || param->mode == Mode::kScratch ||
           std::ranges::any_of(WindowsOf(*param), keeps_bands_apart);
  });
}

std::vector<Cut> CutsFrom(const Extern& callee, std::span<const int64_t> axes, int first_axis) {
  const std::span<const int64_t> granules = callee.attributes.Ints(attr::kGranules);
  std::vector<Cut> cuts;
  int64_t bands = 1;
  for (int axis = first_axis; axis < std::ssize(axes) && bands < kEnoughBands; ++axis) {
    const int64_t granule = granules.empty() ? 1 : granules[axis];
    const int64_t size = RoundUp(DivideUp(axes[axis], kMaxBands / bands), granule);
    const bool stays_whole = size >= axes[axis] || !CanCut(callee, axis);
    if (stays_whole && axis == first_axis) return {};
    if (stays_whole) continue;
    cuts.push_back({axis, size});
    bands *= DivideUp(axes[axis], size);
  }
  return cuts;
}

// A call on one band. Each cut has an index, which counts bands.
struct BandCall {
  Op call;
  std::vector<ValueId> indices;
  std::vector<int64_t> counts;
  int64_t bands = 1;
};

BandCall CallOnBand(Module& module, const Op& call, const std::vector<Cut>& cuts) {
  const std::span<const int64_t> axes = call.attributes.Ints(attr::kAxes);
  std::vector<TileRange> ranges;
  for (const int64_t extent : axes) ranges.push_back({0, extent});
  BandCall band;
  for (const auto& [axis, size] : cuts) {
    band.indices.push_back(module.function.AddScalar("band"));
    band.counts.push_back(DivideUp(axes[axis], size));
    band.bands *= band.counts.back();
    const Expr start = Expr::Value(band.indices.back()) * size;
    ranges[axis] = {start, axes[axis] % size == 0 ? size : Min(size, axes[axis] - start)};
  }
  band.call = CallOnTile(module, call, ranges);
  return band;
}

// What a view reaches in each band, in rising order. Nothing if the kernel could not take some
// band's view as it lies in the buffer.
std::optional<std::vector<Reach>> Reaches(const Function& function, const BandCall& band,
                                          const View& view, const ExternParam& param) {
  const ViewLayout layout = LayoutOf(function, view);
  if (!param.strided && !IsDense(layout)) return std::nullopt;
  std::vector<Reach> reaches(band.bands);
  bool known = true;
  for (int64_t b = 0; b < band.bands; ++b) {
    const auto index_of = [&](ValueId value) {
      int64_t rest = b;
      for (size_t i = band.indices.size(); i-- > 0; rest /= band.counts[i]) {
        if (band.indices[i] == value) return rest % band.counts[i];
      }
      known = false;
      return int64_t{0};
    };
    const auto evaluate = [&](const Expr& expr) {
      const std::optional<int64_t> value = Evaluate(expr, index_of);
      known &= value.has_value();
      return value.value_or(0);
    };
    Reach reach = {.low = evaluate(layout.offset)};
    reach.high = reach.low + ElementBytes(layout.element);
    bool empty = false;
    for (size_t d = 0; d < layout.extents.size(); ++d) {
      const int64_t extent = evaluate(layout.extents[d]);
      empty |= extent <= 0;
      reach.high += (extent - 1) * evaluate(layout.strides[d]);
    }
    if (!known || reach.low % param.align != 0) return std::nullopt;
    if (!empty) reaches[b] = reach;
  }
  return reaches;
}

// A band's writes must stay clear of what it and the bands after it read.
void Constrain(const std::vector<Reach>& writes, const std::vector<Reach>& reads,
               Overlay& overlay) {
  int64_t lowest_unread = kFar;
  for (size_t b = writes.size(); b-- > 0;) {
    lowest_unread = std::min(lowest_unread, reads[b].low);
    overlay.forward_most = std::min(overlay.forward_most, lowest_unread - writes[b].high);
  }
  int64_t highest_unread = -kFar;
  for (size_t b = 0; b < writes.size(); ++b) {
    highest_unread = std::max(highest_unread, reads[b].high);
    overlay.backward_least = std::max(overlay.backward_least, highest_unread - writes[b].low);
  }
}

class OverlayFinder {
 public:
  OverlayFinder(Module& module, const Program& program, Step& step, int result_view)
      : module_(module),
        program_(program),
        step_(step),
        call_(*step.op),
        callee_(*module.FindExtern(call_.name)),
        params_(ViewParams(callee_)),
        result_view_(result_view) {}

  void Find() {
    const int64_t result_bytes = program_.tensors[step_.result].bytes;
    for (const int operand : step_.tensors) {
      const Tensor& tensor = program_.tensors[operand];
      const auto is_written = [&](const View& view) {
        return view.buffer == tensor.value && Writes(view.mode);
      };
      if (tensor.is_output || std::ranges::any_of(call_.views, is_written)) continue;
      step_.overlays.push_back({operand, CanRunInPlace(tensor.value), -result_bytes, tensor.bytes});
    }
    if (!call_.results.empty() || step_.overlays.empty()) return;
    const std::span<const int64_t> axes = call_.attributes.Ints(attr::kAxes);
    int64_t most_shared = 0;
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
      const std::vector<Cut> cuts = CutsFrom(callee_, axes, axis);
      if (cuts.empty()) continue;
      std::vector<Overlay> overlays = OverlaysWith(cuts);
      int64_t shared = 0;
      for (Overlay overlay : overlays) {
        overlay.in_place = false;
        shared += SharedBytes(program_, step_, overlay);
      }
      if (shared <= most_shared) continue;
      most_shared = shared;
      step_.overlays = std::move(overlays);
      step_.cuts = cuts;
    }
  }

 private:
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

  // Empty if the call cannot be cut so.
  std::vector<Overlay> OverlaysWith(const std::vector<Cut>& cuts) const {
    const BandCall band = CallOnBand(module_, call_, cuts);
    std::vector<std::vector<Reach>> reaches;
    for (size_t v = 0; v < params_.size(); ++v) {
      auto reach = Reaches(module_.function, band, band.call.views[v], *params_[v]);
      if (!reach) return {};
      reaches.push_back(*std::move(reach));
    }
    std::vector<Overlay> overlays = step_.overlays;
    for (Overlay& overlay : overlays) {
      const Tensor& operand = program_.tensors[overlay.operand];
      overlay.forward_most = operand.bytes;
      overlay.backward_least = -program_.tensors[step_.result].bytes;
      for (size_t v = 0; v < params_.size(); ++v) {
        if (call_.views[v].buffer != operand.value) continue;
        Constrain(reaches[result_view_], reaches[v], overlay);
      }
    }
    return overlays;
  }

  Module& module_;
  const Program& program_;
  Step& step_;
  const Op& call_;
  const Extern& callee_;
  const std::vector<const ExternParam*> params_;
  size_t result_view_;
};

}  // namespace

void FindOverlays(Module& module, Program& program) {
  for (int s = 0; s < std::ssize(program.steps); ++s) {
    Step& step = program.steps[s];
    if (step.op->kind != OpKind::kCall) continue;
    const std::vector<View>& views = step.op->views;
    const auto is_result = [&](int t) {
      const Tensor& tensor = program.tensors[t];
      return !tensor.is_input && tensor.users.front() == s &&
             std::ranges::count(views, tensor.value, &View::buffer) == 1 &&
             std::ranges::find(views, tensor.value, &View::buffer)->mode == Mode::kOut;
    };
    const auto result = std::ranges::find_if(step.tensors, is_result);
    if (result == step.tensors.end()) continue;
    step.result = *result;
    const auto view = std::ranges::find(views, program.tensors[*result].value, &View::buffer);
    OverlayFinder(module, program, step, static_cast<int>(view - views.begin())).Find();
  }
}

Op SweepOf(Module& module, const Step& step, Sweep sweep) {
  if (sweep == Sweep::kWhole) return *step.op;
  BandCall band = CallOnBand(module, *step.op, step.cuts);
  Op op = std::move(band.call);
  if (const std::optional<int64_t> work = step.op->attributes.Int(attr::kCycles)) {
    const int64_t fixed = module.FindExtern(op.name)->attributes.Int(attr::kCycles).value_or(0);
    op.attributes.Set(attr::kCycles, fixed + *work / band.bands);
  }
  for (size_t i = band.indices.size(); i-- > 0;) {
    const bool forward = sweep == Sweep::kForward;
    op = MakeFor(band.indices[i], forward ? 0 : band.counts[i] - 1, forward ? band.counts[i] : -1,
                 forward ? 1 : -1, {std::move(op)}, step.op->location);
    op.attributes.Set(attr::kNumStages, int64_t{1});
  }
  return op;
}

}  // namespace sluice::memory
