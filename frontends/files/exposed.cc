#include "frontends/files/exposed.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontends/files/names.h"

namespace sluice::files {
namespace {

absl::Status Unknown(const std::string& request, std::span<const InnerTensor> tensors) {
  const auto longer = std::ranges::find_if(
      tensors, [&](const InnerTensor& tensor) { return absl::StrContains(tensor.name, request); });
  return absl::InvalidArgumentError(
      absl::StrCat("--expose: no layer gives ", Quote(request),
                   longer == tensors.end()
                       ? "; name a tensor, or a layer by its number, as layer:3"
                       : absl::StrCat("; layer ", longer->layer, " gives ", Quote(longer->name))));
}

}  // namespace

absl::StatusOr<std::vector<Exposed>> ChooseExposed(std::span<const std::string> requests,
                                                   std::span<const InnerTensor> tensors) {
  std::vector<Exposed> chosen;
  std::set<const InnerTensor*> taken;
  for (const std::string& request : requests) {
    const bool is_name = std::ranges::count(tensors, request, &InnerTensor::name) > 0;
    const bool is_all = !is_name && request == "*";
    bool found = is_all;
    for (const InnerTensor& tensor : tensors) {
      const bool matches = is_all    ? tensor.is_activation
                           : is_name ? tensor.name == request
                                     : absl::StrCat("layer:", tensor.layer) == request;
      found |= matches;
      if (matches && !tensor.is_output && taken.insert(&tensor).second) {
        chosen.push_back({tensor, is_all});
      }
    }
    if (!found) return Unknown(request, tensors);
  }
  return chosen;
}

}  // namespace sluice::files
