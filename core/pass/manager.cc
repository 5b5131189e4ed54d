#include "core/pass/manager.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/verifier.h"
#include "core/pass/activity.h"
#include "core/support/suggest.h"

namespace sluice {

PassManager::PassManager(const Registry& registry, const Target& target, PassSettings settings)
    : settings_(std::move(settings)), base_{.target = target} {
  for (const auto& [name, packer] : registry.packers) base_.packers[name] = packer.run;
}

absl::Status PassManager::Run(const RegisteredPass& pass, const Goals& goals, Module& module) {
  if (settings_.starting) settings_.starting(pass);
  const std::string title = absl::StrCat("the pass '", pass.name, "'");
  const Activity activity(title, /*shipped=*/true);
  PassContext context = base_;
  context.goals = goals;
  context.options = settings_.options[pass.name];

  const auto start = std::chrono::steady_clock::now();
  const absl::Status status = pass.run(module, context);
  absl::Status valid = status.ok() ? Verify(module) : absl::OkStatus();
  if (status.ok() && valid.ok()) valid = VerifyPools(module, base_.target);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  records_.push_back({pass.name, pass.replaces.empty() ? pass.name : pass.replaces, time.count(),
                      std::move(context.remarks)});

  SLUICE_RETURN_IF_ERROR(status);
  if (!valid.ok()) {
    if (absl::IsOutOfRange(valid)) {
      return absl::InvalidArgumentError(absl::StrCat(valid.message(), ", after ", title));
    }
    return pass.origin.Fault(
        absl::StrCat(title, " returned invalid IR\n",
                     absl::StrReplaceAll(valid.message(), {{": error: ", ": note: "}})));
  }
  if (settings_.finished) settings_.finished(pass, module);
  return absl::OkStatus();
}

void PassManager::Retract(size_t kept) {
  for (size_t i = kept; i < records_.size(); ++i) records_[i].remarks.clear();
}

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
