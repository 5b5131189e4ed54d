#include "core/pass/registry.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/support/suggest.h"

namespace sluice {

absl::Status Origin::Fault(const std::string& text) const {
  return {shipped ? absl::StatusCode::kInternal : absl::StatusCode::kInvalidArgument,
          path.empty() ? text : absl::StrCat(path, ": error: ", text)};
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

absl::Status Registry::Missing(const std::string& what) const {
  return absl::FailedPreconditionError(
      absl::StrCat(what, " is missing: no plugin in ", shipped_folder,
                   " provides it; put its shared library there, or load it with --plugin"));
}

}  // namespace sluice
