#include "backends/cortex_m/select/family.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace sluice::cortex_m {
namespace {

bool IsAmong(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Family WithoutFeatures(const Target& target) {
  if (IsAmong(target.cpu, {"cortex-m52", "cortex-m55", "cortex-m85"})) return Family::kHelium;
  const bool has_dsp = IsAmong(target.cpu, {"", "generic"})
                           ? absl::StrContains(target.triple, "v7em")
                           : IsAmong(target.cpu, {"cortex-m4", "cortex-m7", "cortex-m33",
                                                  "cortex-m35p", "star-mc1"});
  return has_dsp ? Family::kDsp : Family::kPortable;
}

}  // namespace

// As in LLVM, a feature brings those that it needs, and its removal takes those that need it.
Family FamilyOf(const Target& target) {
  Family family = WithoutFeatures(target);
  for (const absl::string_view feature : absl::StrSplit(target.features, ',')) {
    if (IsAmong(feature, {"+mve", "+mve.fp"})) family = Family::kHelium;
    if (feature == "+dsp") family = std::max(family, Family::kDsp);
    if (feature == "-dsp") family = Family::kPortable;
    if (IsAmong(feature, {"-mve", "-fpregs", "-fpregs16", "-fpregs64", "-lob", "+soft-float"})) {
      family = std::min(family, Family::kDsp);
    }
  }
  return family;
}

std::string_view NameOf(Family family) {
  return family == Family::kHelium ? "helium" : family == Family::kDsp ? "dsp" : "portable";
}

}  // namespace sluice::cortex_m
