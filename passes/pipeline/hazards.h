// Follows each async copy through a function, to the ops that must wait for it.

#ifndef PASSES_PIPELINE_HAZARDS_H_
#define PASSES_PIPELINE_HAZARDS_H_

#include <cstdint>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "core/analysis/buffers.h"
#include "core/ir/ir.h"

namespace sluice {

struct Wait {
  int64_t count = 0;  // The groups that it leaves in flight, or kCommitFirst.
  int64_t from = 0;   // The iterations of the innermost loop before this one do without it.

  bool operator==(const Wait&) const = default;
};
using Waits = std::map<int64_t, Wait>;  // By queue.

// The copy is in no group yet: commit, then wait for everything.
inline constexpr int64_t kCommitFirst = -1;

// By the Op that they stand before, or the Region that they end. Those of an `abort_if` run only if
// it returns.
using WaitPlan = absl::flat_hash_map<const void*, Waits>;

// Tightens `plan` until it is safe, and returns the waits that were needed, each given the others.
WaitPlan CoverHazards(const Function& function, const Buffers& buffers, WaitPlan& plan);

}  // namespace sluice

#endif  // PASSES_PIPELINE_HAZARDS_H_
