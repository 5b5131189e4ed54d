#include "backends/cpu/select/family.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace sluice::cpu {

absl::StatusOr<Family> FamilyOf(const Target& target) {
  const std::string key(kFamilyOption);
  const auto option = target.backend_options.find(key);
  const std::string name = option == target.backend_options.end() ? "" : option->second;
  for (const Family& family : {kAvx2, kVnni, kNeon}) {
    if (family.name != name) continue;
    if (target.triple.starts_with(family.architecture)) return family;
    return absl::InvalidArgumentError(
        absl::StrCat("target ", target.name, ": the ", key, " '", name, "' need a triple for ",
                     std::string(family.architecture), ", not '", target.triple, "'"));
  }
  return absl::InvalidArgumentError(absl::StrCat("target ", target.name, ": the backend_option ",
                                                 key, " is avx2, vnni or neon, not '", name, "'"));
}

}  // namespace sluice::cpu
