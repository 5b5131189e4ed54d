// The checker: it accepts a program or rejects it with a located error, and shares no analysis with
// the passes. docs/checker.md says what is proved.

#ifndef CORE_CHECK_CHECK_H_
#define CORE_CHECK_CHECK_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {

// `module` has passed Verify. It may be planned, partly planned or not planned.
absl::Status Check(const Module& module, const Target& target);

}  // namespace sluice

#endif  // CORE_CHECK_CHECK_H_
