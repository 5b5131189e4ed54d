#include "passes/planner/reach.h"

#include <algorithm>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice::planner {

Range IndicesFor(const Window& window, Range points, int64_t extent) {
  const auto index = [&](int64_t position, int64_t beyond) {
    return std::clamp<int64_t>(DivideDown(position - window.pad, window.divisor) + beyond, 0,
                               extent);
  };
  return {index(points.low * window.step, 0),
          index((points.high - 1) * window.step + window.span - 1, 1)};
}

Range ViewAccess::Reach(std::span<const Range> tile) const {
  Range bytes = {offset, offset + ElementBytes(param->element)};
  auto window = windows.begin();
  for (int64_t d = 0; d < std::ssize(extents); ++d) {
    Range indices = {0, extents[d]};
    if (window != windows.end() && window->dimension == d) {
      indices = IndicesFor(*window, tile[window->axis], extents[d]);
      ++window;
    }
    if (indices.empty()) return {};
    bytes.low += indices.low * strides[d];
    bytes.high += (indices.high - 1) * strides[d];
  }
  return bytes;
}

std::optional<std::vector<ViewAccess>> AccessesOf(const Module& module, const Op& call) {
  const std::vector<const ExternParam*> params = ViewParams(*module.FindExtern(call.name));
  std::vector<ViewAccess> accesses;
  for (size_t v = 0; v < params.size(); ++v) {
    const ViewLayout layout = LayoutOf(module.function, call.views[v]);
    auto extents = StaticShape(layout.extents);
    auto strides = StaticShape(layout.strides);
    if (!layout.offset.IsConstant() || !extents || !strides ||
        params[v]->kind == ExternParam::Kind::kAddress) {
      return std::nullopt;
    }
    accesses.push_back(
        {&call.views[v], params[v],
         call.attributes.Has(attr::kAxes) ? WindowsOf(*params[v]) : std::vector<Window>(),
         layout.offset.constant(), *std::move(extents), *std::move(strides)});
  }
  return accesses;
}

}  // namespace sluice::planner
