#ifndef CORE_SUPPORT_SUGGEST_H_
#define CORE_SUPPORT_SUGGEST_H_

#include <string>
#include <string_view>
#include <vector>

namespace sluice {

// The one of `names` that `typed` is likely a slip for, or "".
std::string Nearest(std::string_view typed, const std::vector<std::string>& names);

// "unknown pool 'vtmc'; did you mean 'vtcm'?", or with all of `names` if none is near.
std::string UnknownName(std::string_view kind, std::string_view typed,
                        const std::vector<std::string>& names);

// The names of a list of things, or the keys of a map.
template <typename Items>
std::vector<std::string> NamesOf(const Items& items) {
  std::vector<std::string> names;
  for (const auto& item : items) {
    if constexpr (requires { item.first; }) {
      names.emplace_back(item.first);
    } else {
      names.emplace_back(item.name);
    }
  }
  return names;
}

}  // namespace sluice

#endif  // CORE_SUPPORT_SUGGEST_H_
