#include "tools/driver/order.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/check.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"

namespace sluice {
namespace {

absl::Status CheckPlace(const RegisteredPass& pass) {
  const auto refuse = [&](const std::string& text) {
    return ErrorIn({pass.origin.path}, absl::StrCat("the pass '", pass.name, "' ", text));
  };
  if (pass.name == "import" || IsBuiltIn(pass.name)) {
    return refuse("has a name that is taken by Sluice");
  }
  if (pass.replaces == "check") return refuse("cannot replace the checker");
  const std::string place = pass.before + pass.after + pass.replaces;
  if (place.empty()) return absl::OkStatus();
  if (FindDefaultStep(place) == nullptr) {
    return refuse("has no place: " + UnknownName("step", place, NamesOf(kDefaultOrder)));
  }
  if (FindDefaultStep(pass.name) != nullptr) return refuse("is a default step, and has its place");
  return absl::OkStatus();
}

}  // namespace

const DefaultStep* FindDefaultStep(std::string_view name) {
  const auto* found = std::ranges::find(kDefaultOrder, name, &DefaultStep::name);
  return found == kDefaultOrder.end() ? nullptr : found;
}

bool IsBuiltIn(std::string_view name) {
  return name == "select" || name == "check" || name == "lower-dma";
}

absl::StatusOr<std::vector<Step>> OrderOfSteps(const Registry& registry) {
  for (const RegisteredPass& pass : registry.passes) SLUICE_RETURN_IF_ERROR(CheckPlace(pass));
  std::vector<Step> steps;
  const auto insert = [&](std::string RegisteredPass::* side, std::string_view step) {
    for (const RegisteredPass& pass : registry.passes) {
      if (pass.*side == step) steps.push_back({.name = pass.name, .inserted = true});
    }
  };
  for (const DefaultStep& step : kDefaultOrder) {
    insert(&RegisteredPass::before, step.name);
    steps.push_back({std::string(step.name), step.when});
    insert(&RegisteredPass::after, step.name);
  }
  return steps;
}

std::vector<std::string> PassNames(const Registry& registry) {
  std::vector<std::string> names = NamesOf(kDefaultOrder);
  for (const RegisteredPass& pass : registry.passes) {
    if (FindDefaultStep(pass.name) == nullptr) names.push_back(pass.name);
  }
  return names;
}

absl::StatusOr<RegisteredPass> ResolvePass(const std::string& name, const Registry& registry,
                                           const Target& target) {
  if (const RegisteredPass* pass = registry.FindPass(name)) return *pass;
  if (name == "check") {
    return RegisteredPass{.name = name, .run = [](Module& module, PassContext& context) {
                            return Check(module, context.target);
                          }};
  }
  if (name == "select" || name == "lower-dma") {
    SLUICE_ASSIGN_OR_RETURN(const RegisteredBackend backend, registry.BackendOf(target));
    RegisteredPass pass = name == "select" ? backend.select : backend.lower_dma;
    if (!pass.run) pass.run = [](Module&, PassContext&) { return absl::OkStatus(); };
    return pass;
  }
  if (const DefaultStep* step = FindDefaultStep(name)) {
    return registry.Missing(absl::StrCat(std::string(step->title), " (the pass '", name, "')"));
  }
  return absl::NotFoundError(UnknownName("pass", name, PassNames(registry)));
}

}  // namespace sluice
