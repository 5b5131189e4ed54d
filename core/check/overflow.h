#ifndef CORE_CHECK_OVERFLOW_H_
#define CORE_CHECK_OVERFLOW_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/ir/ir.h"

namespace sluice::check {

// Rejects the use of a value that wraps in an index of `bits` bits, where all that it depends on is
// known when compiling. The rest of the checker reasons over integers of any size, and would miss
// it. Of loops too long to follow within `steps`, it tries only the first and last iterations.
absl::Status CheckForOverflow(const Module& module, int bits, int64_t steps);

}  // namespace sluice::check

#endif  // CORE_CHECK_OVERFLOW_H_
