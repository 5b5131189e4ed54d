#include "core/pass/verify_pools.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ops.h"
#include "core/support/suggest.h"

namespace sluice {

absl::Status VerifyPools(const Module& module, const Target& target) {
  const Function& function = module.function;
  absl::Status status;
  const auto verify = [&](const std::string& pool, Location location) {
    if (!status.ok() || pool.empty() || target.FindPool(pool) != nullptr) return;
    status = ErrorAt(module, location,
                     absl::StrCat("on the target '", target.name,
                                  "': ", UnknownName("pool", pool, NamesOf(target.pools))));
  };
  for (const Param& param : function.params) {
    if (function.IsBuffer(param.value)) verify(function.TypeOf(param.value).pool, param.location);
  }
  Walk(function.body, [&](const Op& op) {
    if (op.kind != OpKind::kAlloc && op.kind != OpKind::kConstant) return;
    verify(function.TypeOf(op.results[0]).pool, op.location);
    for (const std::string& pool : op.attributes.Strings(attr::kPools)) verify(pool, op.location);
  });
  return status;
}

}  // namespace sluice
