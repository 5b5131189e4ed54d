// Puts the scheduler's decisions into words.

#ifndef PASSES_SCHEDULE_REMARKS_H_
#define PASSES_SCHEDULE_REMARKS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/analysis/dependences.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "passes/schedule/loop_scheduler.h"

namespace sluice {

// A loop's schedule, and what led to it.
struct Choice {
  std::optional<int64_t> requested;     // The depth, if it was not derived.
  Cost cost;                            // Of one iteration.
  std::optional<size_t> full_pool;      // The pool that a deeper pipeline would overflow.
  std::optional<std::string> shortage;  // Why no depth fits, if none does.
  std::set<ValueId> locals;             // The buffers that may have versions.
  LoopScheduler::Proposal proposal;
  std::map<ValueId, int64_t> versions;
  PoolBytes bytes;  // What the loop takes beyond the buffers around it.
};

// What was chosen, why, and what it costs in memory.
std::string Explain(const Choice& choice, const Op& loop, const Function& function,
                    const CostModel& costs, const Target& target);

// Why an async op overlaps nothing. `locals` are the buffers that can have
// versions.
std::string WhyHeldBack(const Op& op, const std::set<ValueId>& locals,
                        const Surroundings& surroundings);

// Says why, at each op of the body that holds a copy which will not be async.
void RemarkOnSynchronousCopies(const Op& loop, const CostModel& costs,
                               std::vector<Remark>& remarks);

}  // namespace sluice

#endif  // PASSES_SCHEDULE_REMARKS_H_
