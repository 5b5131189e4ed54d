#include "core/ir/ops.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace sluice {
namespace {

template <typename MaybeConstOp, typename Visit>
void VisitExprs(MaybeConstOp& op, Visit visit) {
  for (auto& scalar : op.scalars) visit(scalar);
  for (auto& view : op.views) {
    for (auto& subscript : view.subscripts) {
      visit(subscript.start);
      if (subscript.extent) visit(*subscript.extent);
    }
  }
  for (auto& region : op.regions) {
    for (auto& yield : region.yields) visit(yield);
  }
}

void Renew(ValueId& id, Function& function, ValueMap& map) {
  Value value = function.values[id];
  function.values.push_back(std::move(value));
  const auto fresh = static_cast<ValueId>(function.values.size() - 1);
  map.insert_or_assign(id, Expr::Value(fresh));
  id = fresh;
}

void RemapInPlace(Op& op, Function& function, ValueMap& map) {
  // Regions come first: what they yield may use what they define.
  for (Region& region : op.regions) {
    for (ValueId& arg : region.args) Renew(arg, function, map);
    for (Op& inner : region.ops) RemapInPlace(inner, function, map);
  }
  ForEachExprMutable(op, [&](Expr& expr) { expr = Remap(expr, map); });
  for (View& view : op.views) {
    if (const auto found = map.find(view.buffer); found != map.end()) {
      view.buffer = found->second.value();
    }
  }
  for (ValueId& result : op.results) Renew(result, function, map);
}

void EraseUnusedBuffers(Region& region, const std::vector<bool>& used) {
  std::erase_if(region.ops, [&](const Op& op) {
    if (op.kind == OpKind::kFree) return !used[op.views[0].buffer];
    if (op.attributes.Has(attr::kDmaState)) return false;
    return (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) && !used[op.results[0]];
  });
  for (Op& op : region.ops) {
    for (Region& inner : op.regions) EraseUnusedBuffers(inner, used);
  }
}

}  // namespace

Expr TripCount(const Op& loop) {
  const int64_t step = LoopStep(loop);
  const Expr& lower = loop.scalars[0];
  const Expr& upper = loop.scalars[1];
  return Max(step > 0 ? CeilDiv(upper - lower, step) : CeilDiv(lower - upper, -step), 0);
}

int64_t MostTasks(const Function& function) {
  int64_t most = 1;
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kParallel) most = std::max(most, TasksOf(op));
  });
  return most;
}

ValueId FramesIn(const Function& function, const Op& loop, std::string_view pool) {
  for (const View& frames : loop.views) {
    if (function.TypeOf(frames.buffer).pool == pool) return frames.buffer;
  }
  return -1;
}

int64_t CallCycles(const Module& module, const Op& call) {
  if (const std::optional<int64_t> cycles = call.attributes.Int(attr::kCycles)) return *cycles;
  return module.FindExtern(call.name)->attributes.Int(attr::kCycles).value_or(kDefaultCallCycles);
}

std::vector<const ExternParam*> ViewParams(const Extern& callee) {
  std::vector<const ExternParam*> params;
  for (const ExternParam& param : callee.params) {
    if (param.kind != ExternParam::Kind::kScalar) params.push_back(&param);
  }
  return params;
}

std::vector<PlacementNeeds> PlacementNeedsOf(const Module& module) {
  const Function& function = module.function;
  std::vector<PlacementNeeds> needs(function.values.size());
  for (ValueId id = 0; id < needs.size(); ++id) {
    if (!function.IsBuffer(id)) continue;
    const BufferType& type = function.TypeOf(id);
    needs[id].align = std::max(type.align, ElementBytes(type.array.element));
  }
  Walk(function.body, [&](const Op& op) {
    for (const View& view : op.views) {
      int64_t& align = needs[view.buffer].align;
      if (view.as) align = std::max(align, ElementBytes(view.as->element));
    }
    if (op.kind != OpKind::kCall) return;
    const std::vector<const ExternParam*> params = ViewParams(*module.FindExtern(op.name));
    for (size_t i = 0; i < params.size(); ++i) {
      PlacementNeeds& need = needs[op.views[i].buffer];
      need.align = std::max(need.align, params[i]->align);
      need.underread = std::max(need.underread, params[i]->underread);
      need.overread = std::max(need.overread, params[i]->overread);
    }
  });
  return needs;
}

void Walk(const Region& region, absl::FunctionRef<void(const Op&)> visit) {
  for (const Op& op : region.ops) {
    visit(op);
    for (const Region& inner : op.regions) Walk(inner, visit);
  }
}

void WalkMutable(Region& region, absl::FunctionRef<void(Op&)> visit) {
  for (Op& op : region.ops) {
    visit(op);
    for (Region& inner : op.regions) WalkMutable(inner, visit);
  }
}

void ForEachExpr(const Op& op, absl::FunctionRef<void(const Expr&)> visit) {
  VisitExprs(op, visit);
}

void ForEachExprMutable(Op& op, absl::FunctionRef<void(Expr&)> visit) { VisitExprs(op, visit); }

Expr Remap(const Expr& expr, const ValueMap& map) {
  return Substitute(expr, [&](ValueId id) {
    const auto found = map.find(id);
    return found == map.end() ? std::nullopt : std::optional(found->second);
  });
}

Op Clone(const Op& op, Function& function, ValueMap& map) {
  Op clone = op;
  RemapInPlace(clone, function, map);
  return clone;
}

void RemoveUnused(Module& module) {
  std::vector<bool> used(module.function.values.size());
  std::set<std::string> called;
  Walk(module.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kCall) called.insert(op.name);
    if (op.kind == OpKind::kFree) return;
    for (const View& view : op.views) used[view.buffer] = true;
  });
  EraseUnusedBuffers(module.function.body, used);
  std::erase_if(module.externs, [&](const Extern& declaration) {
    return declaration.attributes.Has(attr::kKernel) && !called.contains(declaration.name);
  });
}

}  // namespace sluice
