// The checker: it accepts a program or rejects it with a located error, and shares no analysis with
// the passes. docs/checker.md says what is proved.

#ifndef CORE_CHECK_CHECK_H_
#define CORE_CHECK_CHECK_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {

// A few seconds' work.
inline constexpr int64_t kDefaultCheckSteps = 500'000'000;

// `module` has passed Verify. It may be planned, partly planned or not planned. The work allowed is
// a multiple of `steps` that grows with the program; what cannot be decided within it is rejected.
absl::Status Check(const Module& module, const Target& target, int64_t steps = kDefaultCheckSteps);

}  // namespace sluice

#endif  // CORE_CHECK_CHECK_H_
