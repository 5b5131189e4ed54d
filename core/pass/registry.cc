#include "core/pass/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic_list.h"
#include "core/support/suggest.h"
#include "core/target/common_options.h"

namespace sluice {

absl::Status Origin::Fault(const std::string& text) const {
  return WithCode(ErrorIn({path}, text),
                  shipped ? absl::StatusCode::kInternal : absl::StatusCode::kInvalidArgument);
}

pack::Algorithm RegisteredPacker::AsAlgorithm(absl::Status& failure) const {
  return [this, &failure](const pack::Problem& problem, const pack::Goal& goal) {
    absl::StatusOr<pack::Solution> solution = run(problem, goal);
    failure = solution.status();
    return std::move(solution).value_or(pack::Solution());
  };
}

const RegisteredPass* Registry::FindPass(std::string_view name) const {
  if (name.empty()) return nullptr;
  auto found = std::ranges::find(passes, name, &RegisteredPass::replaces);
  if (found == passes.end()) found = std::ranges::find(passes, name, &RegisteredPass::name);
  return found == passes.end() ? nullptr : &*found;
}

absl::StatusOr<RegisteredBackend> Registry::BackendOf(const Target& target) const {
  const auto found = backends.find(target.backend);
  if (found == backends.end()) {
    const std::string nearest = Nearest(target.backend, NamesOf(backends));
    return Missing(absl::StrCat("the backend '", target.backend, "' of the target '", target.name,
                                "'", nearest.empty() ? "" : " (did you mean '" + nearest + "'?)"));
  }
  RegisteredBackend backend = found->second;
  if (backend.select.run) return backend;
  const auto portable = backends.find("portable");
  if (portable == backends.end() || !portable->second.select.run) {
    return Missing(
        absl::StrCat("the backend 'portable', whose kernels '", target.backend, "' borrows,"));
  }
  backend.select = portable->second.select;
  backend.bitcode.insert(backend.bitcode.end(), portable->second.bitcode.begin(),
                         portable->second.bitcode.end());
  return backend;
}

absl::Status Registry::CheckBackendOptions(const Target& target, const std::string& source) const {
  const auto backend = backends.find(target.backend);
  if (backend == backends.end()) return absl::OkStatus();
  std::vector<std::string> known = NamesOf(backend->second.backend_options);
  known.insert(known.end(), {kCallerOwes, kLlvmOptions});
  for (const auto& [name, value] : target.backend_options) {
    if (std::ranges::find(known, name) != known.end()) continue;
    return ErrorIn({source}, absl::StrCat("for the backend '", target.backend,
                                          "': ", UnknownName("backend_option", name, known)));
  }
  return absl::OkStatus();
}

absl::Status Registry::Missing(const std::string& what) const {
  return absl::FailedPreconditionError(
      absl::StrCat(what, " is missing: no plugin in ", shipped_folder,
                   " provides it; put its shared library there, or load it with --plugin"));
}

}  // namespace sluice
