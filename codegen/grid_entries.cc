#include "codegen/grid_entries.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "core/analysis/walk.h"
#include "core/ir/ops.h"

namespace sluice::codegen {
namespace {

std::vector<ValueId> ArgumentsOf(const Function& function, const Op& grid,
                                 const std::set<ValueId>& constants) {
  std::set<ValueId> used;
  const auto use = [&](ValueId id) { used.insert(id); };
  ForEachScalarUse(grid, use);
  Walk(grid.regions[0], [&](const Op& op) {
    for (const View& view : op.views) {
      if (!constants.contains(view.buffer)) use(view.buffer);
      for (const Expr& extent : function.TypeOf(view.buffer).array.shape) ForEachValue(extent, use);
    }
  });
  WalkOp(grid, [&](const Op& op) {
    for (const ValueId result : op.results) used.erase(result);
    for (const Region& region : op.regions) {
      for (const ValueId argument : region.args) used.erase(argument);
    }
  });
  return {used.begin(), used.end()};
}

}  // namespace

std::vector<GridEntry> GridEntriesOf(const Function& function, const Interface& interface) {
  std::set<ValueId> constants;  // They are in the device's image.
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kConstant) constants.insert(op.results[0]);
  });
  std::vector<GridEntry> entries;
  WalkOutermostParallels(function.body, [&](const Op& grid) {
    entries.push_back({&grid, absl::StrCat(interface.name, "_grid", entries.size()),
                       ArgumentsOf(function, grid, constants)});
  });
  return entries;
}

}  // namespace sluice::codegen
