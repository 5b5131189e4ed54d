// What the iterations of a parallel loop share, going by its text alone.

#ifndef CORE_CHECK_SHARING_H_
#define CORE_CHECK_SHARING_H_

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "core/check/places.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::check {

// No loop has more tasks than there are threads, and nothing that its iterations share lies over
// its frames or its private buffers. So private buffers need no further proof against collisions.
absl::Status CheckSharing(const Places& places, const Target& target);

// The buffers through which two iterations could collide: those that they share, and that lie over
// one that the loop writes.
absl::flat_hash_set<ValueId> ContestedBuffers(const Places& places, const Op& loop);

}  // namespace sluice::check

#endif  // CORE_CHECK_SHARING_H_
