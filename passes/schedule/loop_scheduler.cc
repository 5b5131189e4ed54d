#include "passes/schedule/loop_scheduler.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/analysis/walk.h"
#include "core/ir/limits.h"
#include "passes/schedule/placer.h"

namespace sluice {
namespace {

bool PassesData(const Dependence& dependence) {
  return dependence.kind != Dependence::Kind::kWriteAfterRead &&
         dependence.kind != Dependence::Kind::kAbort;
}

// Whether the op is a loop whose first copies can start a stage before the rest of it.
bool HasPrologue(const Op& op) { return HasPins(op) && CountStages(WrittenSchedule(op)) > 1; }

}  // namespace

LoopScheduler::LoopScheduler(const Module& module, const Op& loop, std::set<ValueId> locals,
                             const Surroundings& surroundings, const CostModel& costs)
    : module_(module),
      loop_(loop),
      ops_(loop.regions[0].ops),
      surroundings_(surroundings),
      locals_(std::move(locals)),
      async_(AsyncOps(loop, costs)),
      users_(ops_.size()),
      chain_(ops_.size()),
      dependences_(DependencesOf(loop, locals_, 1, surroundings)) {
  for (const Dependence& dependence : dependences_) {
    // Two copies into one buffer can go together, and the later one has the users.
    const bool both_copy =
        async_[dependence.to] && dependence.kind == Dependence::Kind::kWriteAfterWrite;
    if (dependence.distance == 0 && PassesData(dependence) && !both_copy) {
      users_[dependence.from].push_back(dependence.to);
    }
  }
  for (size_t op = ops_.size(); op-- > 0;) {
    for (const int32_t user : users_[op]) chain_[op] = std::max(chain_[op], chain_[user]);
    if (IsLoad(op)) ++chain_[op];
    longest_chain_ = std::max(longest_chain_, chain_[op]);
  }
}

int64_t LoopScheduler::FewestStages() {
  // A stage for each op is the most that pins can need.
  const int64_t most = std::min(std::ssize(ops_), kMaxStages);
  for (int64_t stages = 2; stages <= most; ++stages) {
    if (Propose(stages).ok()) return stages;
  }
  return 2;
}

absl::StatusOr<LoopScheduler::Proposal> LoopScheduler::Propose(int64_t stages) {
  if (stages > analysed_stages_) {
    dependences_ = DependencesOf(loop_, locals_, stages, surroundings_);
    analysed_stages_ = stages;
  }
  std::vector<bool> first(ops_.size());
  for (size_t op = 0; op < ops_.size(); ++op) {
    first[op] = IsLoad(op) && ops_[op].attributes.Has(attr::kStage);
  }
  Placer placer(ops_, dependences_, stages);
  if (const std::optional<Dependence> broken = placer.PlaceLate(first)) {
    return IllegalSchedule(module_, loop_, *broken);
  }

  // A chain's loads share the stages evenly, and the last of them takes what is over.
  const int64_t share = std::max<int64_t>(1, (stages - 1) / std::max<int64_t>(1, longest_chain_));
  const int64_t last_share = std::max(share, stages - 1 - share * (longest_chain_ - 1));
  std::vector<bool> overlapped(ops_.size());
  for (int32_t op = ops_.size(); op-- > 0;) {
    overlapped[op] = HasPins(ops_[op]) || (async_[op] && !IsLoad(op));
    if (!IsLoad(op)) continue;
    for (int64_t lead = chain_[op] == 1 ? last_share : share; lead > 0 && !overlapped[op]; --lead) {
      overlapped[op] = placer.TryLead(op, users_[op], lead);
    }
  }
  for (const Dependence& dependence : dependences_) {
    const int32_t from = dependence.from;
    if (async_[from] && !IsLoad(from) && dependence.distance == 1 && PassesData(dependence)) {
      overlapped[from] = false;
    }
    if (dependence.kind == Dependence::Kind::kScalar && dependence.distance == 0 &&
        ops_[from].kind == OpKind::kLoad && HasPrologue(ops_[dependence.to])) {
      placer.TryLead(from, {&dependence.to, 1}, 1);
    }
  }

  Proposal proposal = {.schedule = placer.schedule()};
  for (int32_t op = 0; op < ops_.size(); ++op) {
    proposal.overlaps |= overlapped[op];
    if (async_[op] && !overlapped[op]) proposal.held_back.push_back(op);
  }
  PlaceLifetimes(proposal.schedule);
  if (!HasPins(loop_)) DropEmptyStages(proposal.schedule);
  return proposal;
}

// An `alloc` goes with the first op that uses its buffer. This is for the reader: the pipeliner
// starts and ends every buffer outside the loop.
void LoopScheduler::PlaceLifetimes(Schedule& schedule) const {
  std::map<ValueId, size_t> starts;
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (StartsOrEndsBuffer(ops_[i]) && !ops_[i].results.empty()) starts[ops_[i].results[0]] = i;
    WalkOp(ops_[i], [&](const Op& op) {
      for (const View& view : op.views) {
        const auto start = starts.find(view.buffer);
        if (start != starts.end()) {
          schedule[start->second] = std::min(schedule[start->second], schedule[i]);
        }
      }
    });
  }
}

void LoopScheduler::DropEmptyStages(Schedule& schedule) const {
  int64_t empty = CountStages(schedule) - 1;
  for (size_t i = 0; i < ops_.size(); ++i) {
    empty = std::min(empty, schedule[i].stage - (HasPrologue(ops_[i]) ? 1 : 0));
  }
  for (StageAndCluster& place : schedule) place.stage -= std::max<int64_t>(empty, 0);
}

}  // namespace sluice
