#include "core/check/check.h"

#include <cstdint>

#include "core/check/overflow.h"
#include "core/check/places.h"
#include "core/check/proof/prove.h"
#include "core/check/replay.h"
#include "core/check/sharing.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/target/index_width.h"

namespace sluice {
namespace {

// The budget grows by `steps` for each this many ops.
constexpr int64_t kOpsPerBudget = 10'000;

}  // namespace

absl::Status Check(const Module& module, const Target& target, int64_t steps) {
  SLUICE_ASSIGN_OR_RETURN(const check::Places places, check::Places::Of(module, target));
  SLUICE_RETURN_IF_ERROR(check::CheckSharing(places, target));
  int64_t extra = 0;
  Walk(module.function.body, [&](const Op&) { extra += steps / kOpsPerBudget; });

  SLUICE_RETURN_IF_ERROR(check::CheckForOverflow(module, IndexBits(target), steps / 25 + extra));
  const check::ReplayResult replay = check::Replay(places, steps / 5 + extra);
  if (replay.verdict) return *replay.verdict;
  // A proof takes no longer for a loop of a billion trips than for one of ten. But it may reject a
  // correct program, which a longer replay can still clear.
  absl::Status proof = check::Prove(places, steps + extra);
  if (proof.ok() || !replay.out_of_steps) return proof;
  return check::Replay(places, 4 * steps + extra).verdict.value_or(proof);
}

}  // namespace sluice
