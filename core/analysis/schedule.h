// What a schedule means. The scheduler and the pipeliner share this, and nothing else.
//
// At step t, an op of stage s works on iteration t - s. Within a step, ops run by cluster, then in
// program order.

#ifndef CORE_ANALYSIS_SCHEDULE_H_
#define CORE_ANALYSIS_SCHEDULE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/analysis/cost.h"
#include "core/analysis/dependences.h"
#include "core/ir/ir.h"

namespace sluice {

// Finding a loop's dependences is quadratic in this.
inline constexpr int64_t kMaxBodyOps = 10'000;

struct StageAndCluster {
  int64_t stage = 0;
  int64_t cluster = 0;

  auto operator<=>(const StageAndCluster&) const = default;
};

// One place for each op of a loop's body.
using Schedule = std::vector<StageAndCluster>;

// Whether the op is a loop, and any op of its body is pinned: has a `stage` or a `cluster`.
bool HasPins(const Op& loop);
// The `stage` and `cluster` of each op; 0 where there is none.
Schedule WrittenSchedule(const Op& loop);
int64_t CountStages(const Schedule& schedule);

// Why no schedule can be applied to the loop, if none can.
std::optional<std::string> Obstacle(const Op& loop);

bool Respects(const Schedule& schedule, const Dependence& dependence);
// The error for a schedule that breaks `dependence`. It names both ops.
absl::Status IllegalSchedule(const Module& module, const Op& loop, const Dependence& dependence);

// The loop's local buffers, and those shared ones without a copy of which the schedule would be
// illegal.
std::set<ValueId> LocalsFor(const Op& loop, const Schedule& schedule,
                            const Surroundings& surroundings);

// Which ops of the body run beside the core: copies that are worth it, alone or under `if` and
// `for`.
std::vector<bool> AsyncOps(const Op& loop, const CostModel& costs);

// The fewest versions of each of `locals` with which no iteration disturbs another, and every async
// copy has the work of a whole step to hide behind.
std::map<ValueId, int64_t> CountVersions(const Op& loop, const Schedule& schedule,
                                         const std::vector<bool>& async,
                                         const std::set<ValueId>& locals);
// A loop whose versions start afresh at each run needs no more of them than it has trips.
void CapVersions(const Op& loop, std::map<ValueId, int64_t>& versions);

// Whether the op is a scheduled loop whose versions cannot go on rotating from one run to the next,
// because its trip count is known only at run time. Overlapping two runs then takes two sets.
bool NeedsSecondSet(const Op& op);

}  // namespace sluice

#endif  // CORE_ANALYSIS_SCHEDULE_H_
