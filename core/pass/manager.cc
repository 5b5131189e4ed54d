#include "core/pass/manager.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/verifier.h"
#include "core/ir/version.h"
#include "core/pass/activity.h"
#include "core/pass/verify_for_target.h"

namespace sluice {

PassManager::PassManager(const Registry& registry, const Target& target, PassSettings settings)
    : registry_(registry), target_(target), settings_(std::move(settings)) {}

absl::Status PassManager::Run(const RegisteredPass& pass, const Goals& goals, Module& module) {
  if (settings_.starting) settings_.starting(pass);
  const std::string title = absl::StrCat("the pass '", pass.name, "'");
  const Activity activity(title, /*shipped=*/true);
  PassContext context = {
      .target = target_,
      .goals = goals,
      .options = settings_.options[pass.name],
      .ir_version = std::max(registry_.ir_version, VersionNeededBy(module).version)};
  absl::Status packed;
  for (const auto& [name, packer] : registry_.packers) {
    context.packers[name] = packer.AsAlgorithm(packed);
  }

  const auto start = std::chrono::steady_clock::now();
  const absl::Status status = pass.run(module, context);
  absl::Status valid = status.ok() ? Verify(module) : absl::OkStatus();
  if (status.ok() && valid.ok()) valid = VerifyForTarget(module, target_);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  records_.push_back({pass.name, pass.replaces.empty() ? pass.name : pass.replaces, time.count(),
                      std::move(context.remarks)});

  if (!status.ok()) return packed.ok() ? status : packed;
  if (!valid.ok()) {
    if (absl::IsOutOfRange(valid)) {
      std::vector<Diagnostic> diagnostics = DiagnosticsOf(valid);
      absl::StrAppend(&diagnostics[0].text, ", after ", title);
      return ToStatus(absl::StatusCode::kInvalidArgument, diagnostics);
    }
    return WithNotes(pass.origin.Fault(title + " returned invalid IR"), valid);
  }
  if (settings_.finished) settings_.finished(pass, module);
  return absl::OkStatus();
}

void PassManager::Retract(size_t kept) {
  for (size_t i = kept; i < records_.size(); ++i) records_[i].remarks.clear();
}

}  // namespace sluice
