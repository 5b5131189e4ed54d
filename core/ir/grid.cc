#include "core/ir/grid.h"

#include <set>
#include <utility>

#include "core/ir/ops.h"

namespace sluice {

std::vector<const Op*> GridLoops(const Op& grid) {
  std::vector<const Op*> loops = {&grid};
  std::set<ValueId> inside;
  while (true) {
    const Region& body = loops.back()->regions[0];
    inside.insert(body.args[0]);
    auto next = body.ops.begin();
    for (; next != body.ops.end() && next->kind == OpKind::kLet; ++next) {
      inside.insert(next->results[0]);
    }
    if (body.ops.end() - next != 1 || next->kind != OpKind::kParallel) return loops;
    bool varies = false;
    for (const Expr& bound : next->scalars) {
      ForEachValue(bound, [&](ValueId id) { varies |= inside.contains(id); });
    }
    if (varies) return loops;
    loops.push_back(&*next);
  }
}

const Region& BlockBody(const Op& grid) { return GridLoops(grid).back()->regions[0]; }
Region& BlockBody(Op& grid) { return const_cast<Region&>(BlockBody(std::as_const(grid))); }

int64_t FrameBytes(const Function& function, const Op& grid, std::string_view pool) {
  const ValueId frames = FramesIn(function, grid, pool);
  return frames < 0 ? 0 : function.TypeOf(frames).array.shape[1].constant();
}

int64_t ElementsToDivide(const BufferType& type) {
  int64_t elements = 1;
  for (size_t d = type.slots ? 1 : 0; d < type.array.shape.size(); ++d) {
    elements *= type.array.shape[d].constant();
  }
  return elements;
}

}  // namespace sluice
