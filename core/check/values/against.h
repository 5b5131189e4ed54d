// The proof against the source: a program gives its kernels the values that its source does, and
// its outputs come from the same places. docs/checker.md says what that rests on.

#ifndef CORE_CHECK_VALUES_AGAINST_H_
#define CORE_CHECK_VALUES_AGAINST_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/ir.h"

namespace sluice {

// A second or two of work, in a few hundred MiB.
inline constexpr int64_t kDefaultAgainstSteps = 200'000'000;

struct Agreement {
  // Why the values could not be followed, if they could not. Nothing is proved then.
  std::optional<Diagnostic> obstacle;
  int64_t calls = 0;  // Of the program's, found to be the source's calls or tiles of them.
  int64_t output_bytes = 0;
};

// Both have passed Verify. Each is taken to mean what it would with every copy done at once, every
// buffer apart and every loop in order, which is what it does if Check accepts it. A difference is
// a located error.
absl::StatusOr<Agreement> CheckAgainst(const Module& program, const Module& source,
                                       int64_t steps = kDefaultAgainstSteps);

}  // namespace sluice

#endif  // CORE_CHECK_VALUES_AGAINST_H_
