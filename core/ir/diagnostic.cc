#include "core/ir/diagnostic.h"

#include "absl/strings/str_cat.h"

namespace sluice {

std::string Describe(const Module& module, Location location) {
  if (location.line > 0) {
    return absl::StrCat(module.source, ":", location.line, ":", location.column);
  }
  if (location.model_operator >= 0) {
    return absl::StrCat(module.source, ": operator ", location.model_operator);
  }
  return module.source;
}

absl::Status ErrorAt(const Module& module, Location location, absl::string_view text) {
  return absl::InvalidArgumentError(absl::StrCat(Describe(module, location), ": error: ", text));
}

absl::Status WithNote(const absl::Status& error, const Module& module, Location location,
                      absl::string_view text) {
  return {error.code(),
          absl::StrCat(error.message(), "\n", Describe(module, location), ": note: ", text)};
}

}  // namespace sluice
