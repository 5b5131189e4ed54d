#include "backends/cpu/select/family.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sluice::cpu {

absl::StatusOr<Family> FamilyOf(const Target& target) {
  const std::string key(kFamilyOption);
  const auto option = target.backend_options.find(key);
  const std::string name = option == target.backend_options.end() ? "" : option->second;
  const auto refuse = [&](const auto&... parts) {
    return absl::InvalidArgumentError(
        absl::StrCat("target ", target.name, ": the backend_option ", key, parts...));
  };
  const Family* family = std::ranges::find(kFamilies, name, &Family::name);
  if (family == std::end(kFamilies)) return refuse(" is avx2, vnni or neon, not '", name, "'");
  if (!target.triple.starts_with(family->architecture)) {
    return refuse(" is '", name, "', which needs a triple for ", std::string(family->architecture),
                  ", not '", target.triple, "'");
  }
  // A plugin has no LLVM to ask what the cpu brings.
  const std::set<std::string> given = absl::StrSplit(target.features, ',');
  for (const absl::string_view feature : absl::StrSplit(std::string(family->features), ',')) {
    if (given.contains(absl::StrCat("+", feature)) && !given.contains(absl::StrCat("-", feature)))
      continue;
    return refuse(" is '", name, "', which needs +", feature, " among the features");
  }
  return *family;
}

}  // namespace sluice::cpu
