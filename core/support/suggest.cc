#include "core/support/suggest.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "llvm/ADT/StringRef.h"

namespace sluice {

std::string Nearest(std::string_view typed, const std::vector<std::string>& names) {
  constexpr size_t kLongestName = 200;
  if (typed.empty() || typed.size() > kLongestName) return "";
  const llvm::StringRef word(typed);
  std::string nearest;
  size_t least = std::max<size_t>(typed.size() > 3 ? 2 : 1, typed.size() / 3) + 1;
  for (const std::string& name : names) {
    const size_t distance = word.edit_distance_insensitive(name);
    if (distance < least) {
      least = distance;
      nearest = name;
    }
  }
  if (!nearest.empty() || typed.size() < 3) return nearest;
  const auto longer = std::ranges::find_if(
      names, [&](llvm::StringRef name) { return name.contains_insensitive(word); });
  return longer == names.end() ? "" : *longer;
}

std::string UnknownName(std::string_view kind, std::string_view typed,
                        const std::vector<std::string>& names) {
  const std::string unknown =
      absl::StrCat("unknown ", std::string(kind), " '", std::string(typed), "'; ");
  const std::string nearest = Nearest(typed, names);
  if (!nearest.empty()) return absl::StrCat(unknown, "did you mean '", nearest, "'?");
  if (names.empty()) return unknown + "there are none";
  return absl::StrCat(unknown, "the choices are ", absl::StrJoin(names, ", "));
}

}  // namespace sluice
