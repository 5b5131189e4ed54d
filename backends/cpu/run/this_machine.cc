#include "backends/cpu/run/this_machine.h"

#include <sys/auxv.h>

#include <algorithm>

#include "absl/strings/str_format.h"

namespace sluice::cpu {

bool RunsHere([[maybe_unused]] const Family& family) {
#if defined(__x86_64__)
  // These also ask whether the operating system saves the registers. Every CPU that has them has
  // the rest of its level.
  const bool has_v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_v4 = has_v3 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  if (family.name == kVnni.name) return has_v4 && __builtin_cpu_supports("avx512vnni");
  return family.name == kAvx2.name && has_v3;
#elif defined(__aarch64__)
  return family.name == kNeon.name && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

std::string NativeDescription() {
  const Family* family = std::ranges::find_if(kFamilies, RunsHere);
  const std::string best(family == std::end(kFamilies) ? "host" : family->target);
  return absl::StrFormat(R"(description: "The fastest that this machine runs: %s" extends: "%s")",
                         best, best);
}

}  // namespace sluice::cpu
