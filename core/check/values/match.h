// Compares two traces, from the outputs backwards.
//
// Say byte 512 of an output comes from byte 0 of call C's result, and in the source from byte 512
// of call S's. The two agree if C is the tile of S whose result starts at 512. That is a claim, and
// it says where in S's operands each byte of C's lies, which may lead to further claims about
// earlier calls. Parameters and literals are compared directly. The programs agree if no claim
// fails.
//
// So nothing is searched for, and no tile needs a mark that says which it is.

#ifndef CORE_CHECK_VALUES_MATCH_H_
#define CORE_CHECK_VALUES_MATCH_H_

#include "absl/status/statusor.h"
#include "core/check/effort.h"
#include "core/check/values/against.h"
#include "core/check/values/trace.h"

namespace sluice::check {

// Both traces are whole, and of functions with the same parameters.
absl::StatusOr<Agreement> Match(const Trace& program, const Trace& source, Effort& effort);

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_MATCH_H_
