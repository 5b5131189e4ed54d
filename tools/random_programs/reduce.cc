#include "tools/random_programs/reduce.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/ops.h"
#include "core/ir/verifier.h"
#include "tools/random_programs/spots.h"

namespace sluice::random_programs {
namespace {

enum class Cut : uint8_t { kDelete, kUnwrap, kUnschedule, kSerialize };

// False if that would change nothing.
bool Apply(Function& function, const Spot& spot, Cut cut) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the original is erased below.
  const Op op = spot.op();
  if (cut == Cut::kUnschedule) {
    if (op.kind != OpKind::kFor) return false;
    bool changed = false;
    for (Op& inner : spot.op().regions[0].ops) {
      changed |= inner.attributes.Has(attr::kStage);
      inner.attributes.Erase(attr::kStage);
      inner.attributes.Erase(attr::kCluster);
    }
    return changed;
  }
  if (cut == Cut::kSerialize) {
    spot.op().kind = op.kind == OpKind::kParallel ? OpKind::kFor : op.kind;
    return op.kind == OpKind::kParallel;
  }
  if (cut == Cut::kUnwrap && op.regions.empty()) return false;
  const auto at = spot.region->ops.erase(spot.region->ops.begin() + spot.index);
  ValueMap zeros;
  if (cut == Cut::kUnwrap) {
    spot.region->ops.insert(at, op.regions[0].ops.begin(), op.regions[0].ops.end());
    for (const ValueId arg : op.regions[0].args) zeros[arg] = 0;
  }
  for (const ValueId result : op.results) zeros[result] = 0;
  WalkMutable(function.body, [&](Op& user) {
    ForEachExprMutable(user, [&](Expr& expr) { expr = Remap(expr, zeros); });
  });
  return true;
}

}  // namespace

Module Reduce(Module module, absl::FunctionRef<bool(const Module&)> fails) {
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const Cut cut : {Cut::kDelete, Cut::kUnwrap, Cut::kUnschedule, Cut::kSerialize}) {
      // Backwards, so that users go before what they use, and a cut moves no spot still to come.
      for (size_t number = SpotsOf(module.function).size(); number-- > 0;) {
        Module smaller = module;
        if (Apply(smaller.function, SpotsOf(smaller.function)[number], cut) &&
            Verify(smaller).ok() && fails(smaller)) {
          module = std::move(smaller);
          shrank = true;
        }
      }
    }
  }
  std::set<std::string> called;
  Walk(module.function.body, [&](const Op& op) { called.insert(op.name); });
  std::erase_if(module.externs,
                [&](const Extern& callee) { return !called.contains(callee.name); });
  return module;
}

}  // namespace sluice::random_programs
