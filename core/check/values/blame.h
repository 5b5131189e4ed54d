// Chooses which difference to report. No verdict depends on it.

#ifndef CORE_CHECK_VALUES_BLAME_H_
#define CORE_CHECK_VALUES_BLAME_H_

#include <cstdint>

#include "core/check/effort.h"
#include "core/check/values/claim.h"
#include "core/check/values/difference.h"
#include "core/check/values/trace.h"

namespace sluice::check {

// One wrong use leads to false claims, which fail only nearer the inputs. So for a difference
// `found` in the claim `failed`, this looks along the claims that led there, and gives the doubtful
// use that is nearest the outputs.
Use Blame(const Trace& program, const Trace& source, const Claims& claims, int32_t failed,
          const Use& found, Effort& effort);

// Whether `use` is in an earlier execution of the same op of the source's than `other` is.
bool IsEarlierInSameOp(const Trace& source, const Use& use, const Use& other);

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_BLAME_H_
