#include "core/check/check.h"

#include <cstdint>

#include "core/check/places.h"
#include "core/check/proof/prove.h"
#include "core/check/replay.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"

namespace sluice {
namespace {

// In the steps of check::Effort. Each budget grows with the program.
constexpr int64_t kShortReplaySteps = 100'000'000;
constexpr int64_t kLongReplaySteps = 2'000'000'000;
constexpr int64_t kProofSteps = 500'000'000;
constexpr int64_t kStepsPerOp = 50'000;

}  // namespace

absl::Status Check(const Module& module, const Target& target) {
  SLUICE_ASSIGN_OR_RETURN(const check::Places places, check::Places::Of(module, target));
  int64_t extra = 0;
  Walk(module.function.body, [&](const Op&) { extra += kStepsPerOp; });

  const check::ReplayResult replay = check::Replay(places, kShortReplaySteps + extra);
  if (replay.verdict) return *replay.verdict;
  // A proof takes no longer for a loop of a billion trips than for one of ten.
  absl::Status proof = check::Prove(places, kProofSteps + extra);
  if (proof.ok() || !replay.out_of_steps) return proof;
  return check::Replay(places, kLongReplaySteps + extra).verdict.value_or(proof);
}

}  // namespace sluice
