#include "core/ir/version.h"

#include "core/ir/ops.h"

namespace sluice {

int64_t VersionOf(ElementType element) { return element >= ElementType::kU16 ? 2 : 1; }

VersionNeed VersionNeededBy(const Module& module) {
  const Function& function = module.function;
  VersionNeed need;
  const auto use = [&](int64_t version, const std::string& feature, Location location) {
    if (version > need.version) need = {version, feature, location};
  };
  const auto use_element = [&](ElementType element, Location location) {
    if (VersionOf(element) == 1) return;
    use(VersionOf(element), "the element type " + std::string(ElementName(element)), location);
  };
  const auto use_value = [&](ValueId id, Location location) {
    if (!function.IsBuffer(id)) return;
    use_element(function.TypeOf(id).array.element, location);
    if (function.TypeOf(id).swizzle != 0) use(2, "`swizzle`", location);
  };
  for (const Extern& callee : module.externs) {
    for (const ExternParam& param : callee.params) {
      use_element(param.element, callee.location);
      if (param.swizzle != 0) use(2, "`swizzle`", callee.location);
    }
  }
  for (const Param& param : function.params) use_value(param.value, param.location);
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kParallel) use(2, "`parallel`", op.location);
    if (op.kind == OpKind::kBarrier) use(2, "`barrier`", op.location);
    for (const ValueId result : op.results) use_value(result, op.location);
    for (const View& view : op.views) {
      if (view.as) use_element(view.as->element, op.location);
    }
  });
  return need;
}

}  // namespace sluice
