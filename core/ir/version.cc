#include "core/ir/version.h"

#include "core/ir/ops.h"

namespace sluice {

int64_t VersionOf(ElementType element) { return element == ElementType::kU16 ? 2 : 1; }

VersionNeed VersionNeededBy(const Module& module) {
  const Function& function = module.function;
  VersionNeed need;
  const auto use_element = [&](ElementType element, Location location) {
    if (VersionOf(element) <= need.version) return;
    need = {VersionOf(element), "the element type " + std::string(ElementName(element)), location};
  };
  const auto use_value = [&](ValueId id, Location location) {
    if (function.IsBuffer(id)) use_element(function.TypeOf(id).array.element, location);
  };
  for (const Extern& callee : module.externs) {
    for (const ExternParam& param : callee.params) use_element(param.element, callee.location);
  }
  for (const Param& param : function.params) use_value(param.value, param.location);
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kParallel && need.version < 2) need = {2, "`parallel`", op.location};
    for (const ValueId result : op.results) use_value(result, op.location);
    for (const View& view : op.views) {
      if (view.as) use_element(view.as->element, op.location);
    }
  });
  return need;
}

}  // namespace sluice
