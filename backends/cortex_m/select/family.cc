#include "backends/cortex_m/select/family.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace sluice::cortex_m {
namespace {

bool IsAmong(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// What the core has unless `features` says otherwise, and the most that they can give it.
struct Range {
  Family usual;
  Family best;
};

Range RangeOf(const Target& target) {
  using enum Family;
  const std::string& cpu = target.cpu;
  if (IsAmong(cpu, {"cortex-m52", "cortex-m55", "cortex-m85", "star-mc3"}))
    return {kHelium, kHelium};
  if (IsAmong(cpu, {"cortex-m4", "cortex-m7", "cortex-m33", "cortex-m35p", "star-mc1"}))
    return {kDsp, kDsp};
  if (!IsAmong(cpu, {"", "generic"})) return {kPortable, kPortable};
  if (absl::StrContains(target.triple, "v7em")) return {kDsp, kDsp};
  if (absl::StrContains(target.triple, "v8.1m.main")) return {kPortable, kHelium};
  return {kPortable, absl::StrContains(target.triple, "v8m.main") ? kDsp : kPortable};
}

}  // namespace

// A plugin cannot ask LLVM, so this follows its rule: a feature implies those that it needs, and
// removing one removes those that need it.
Family FamilyOf(const Target& target) {
  auto [family, best] = RangeOf(target);
  bool reserves_r9 = false;
  for (const absl::string_view feature : absl::StrSplit(target.features, ',')) {
    if (IsAmong(feature, {"+mve", "+mve.fp"})) family = Family::kHelium;
    if (feature == "+dsp") family = std::max(family, Family::kDsp);
    if (feature == "-dsp") family = Family::kPortable;
    if (IsAmong(feature, {"-mve", "-fpregs", "-fpregs16", "-fpregs64"})) {
      family = std::min(family, Family::kDsp);
    }
    if (IsAmong(feature, {"-lob", "+soft-float"})) best = std::min(best, Family::kDsp);
    reserves_r9 |= feature == "+reserve-r9";
  }
  family = std::min(family, best);
  // The DSP extension's convolution needs every register.
  return family == Family::kDsp && reserves_r9 ? Family::kPortable : family;
}

std::string_view NameOf(Family family) {
  return family == Family::kHelium ? "helium" : family == Family::kDsp ? "dsp" : "portable";
}

}  // namespace sluice::cortex_m
