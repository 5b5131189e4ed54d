#include "tools/driver/value_proof.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"

namespace sluice {
namespace {

// Extends `result` over a stretch of Sluice's own passes.
absl::Status ProveOurs(const Module& before, const Module& after, ValueProof::Result& result) {
  absl::StatusOr<Agreement> agreement = CheckAgainst(after, before);
  if (!agreement.ok()) return WithCode(agreement.status(), absl::StatusCode::kInternal);
  if (result.obstacle) agreement->obstacle = result.obstacle;
  static_cast<Agreement&>(result) = *std::move(agreement);
  return absl::OkStatus();
}

}  // namespace

void ValueProof::StartFrom(Module source) {
  for (const ForeignPass& each : std::exchange(passes_, {}))
    earlier_passes_.push_back(each.pass.name);
  source_ = std::move(source);
}

void ValueProof::AddPass(const RegisteredPass& pass, Module before, Module after) {
  passes_.push_back({pass, std::move(before), std::move(after)});
}

absl::StatusOr<ValueProof::Result> ValueProof::Prove(const Module& planned,
                                                     std::vector<Remark>& warnings) const {
  // From end to end first: one pass may bring in ops of its own that a later one lowers again.
  if (!passes_.empty()) {
    const absl::StatusOr<Agreement> whole = CheckAgainst(planned, source_);
    if (whole.ok() && !whole->obstacle) return Result{*whole, earlier_passes_};
  }
  Result result = {{}, earlier_passes_};
  const Module* proved = &source_;
  for (const auto& [pass, before, after] : passes_) {
    SLUICE_RETURN_IF_ERROR(ProveOurs(*proved, before, result));
    proved = &after;
    const std::string title = absl::StrCat("the pass '", pass.name, "'");
    if (pass.values == ValueEffect::kChanged) {
      result.left_out.push_back(pass.name);
      continue;
    }
    const absl::StatusOr<Agreement> agreement = CheckAgainst(after, before);
    if (agreement.ok()) {
      if (!result.obstacle) result.obstacle = agreement->obstacle;
      continue;
    }
    if (pass.values == ValueEffect::kKept) {
      return WithNote(agreement.status(), {pass.origin.path},
                      "this comes from " + title + ", which declares that it keeps values");
    }
    const Diagnostic change = DiagnosticsOf(agreement.status())[0];
    warnings.push_back(
        {change.at.location,
         absl::StrCat(title, " of ", pass.origin.path,
                      " changes values, so the proof starts again from its output: ", change.text),
         Remark::Kind::kWarning});
    result.left_out.push_back(pass.name);
  }
  SLUICE_RETURN_IF_ERROR(ProveOurs(*proved, planned, result));
  return result;
}

}  // namespace sluice
