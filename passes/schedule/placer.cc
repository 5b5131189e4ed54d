#include "passes/schedule/placer.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice {
namespace {

// After this many bounds have been looked at, no more ops are moved ahead.
constexpr int64_t kMaxSteps = 100'000'000;

}  // namespace

Placer::Placer(const std::vector<Op>& ops, const std::vector<Dependence>& dependences,
               int64_t stages)
    : dependences_(dependences), slots_(ops.size()) {
  for (size_t i = 0; i < ops.size(); ++i) {
    slots_[i].cluster = ops[i].attributes.Int(attr::kCluster);
    main_cluster_ = std::max(main_cluster_, slots_[i].cluster.value_or(0));
  }
  // A chain of dependences back through the stages can need a cluster for each.
  clusters_ = std::min(main_cluster_ + stages, kMaxOps + 1);
  for (size_t i = 0; i < ops.size(); ++i) {
    const std::optional<int64_t> stage = ops[i].attributes.Int(attr::kStage);
    slots_[i].earliest = AtOrAfter(slots_[i], stage.value_or(0) * clusters_);
    slots_[i].latest = AtOrBefore(slots_[i], (stage.value_or(stages - 1) + 1) * clusters_ - 1);
  }
  for (const Dependence& dependence : dependences) {
    slots_[dependence.to].before.push_back({dependence.from, Slack(dependence)});
  }
}

int64_t Placer::Slack(const Dependence& dependence) const {
  return dependence.distance * clusters_ - (dependence.from > dependence.to ? 1 : 0);
}

int64_t Placer::AtOrAfter(const Slot& slot, int64_t time) const {
  return slot.cluster ? time + Modulo(*slot.cluster - time, clusters_) : time;
}

int64_t Placer::AtOrBefore(const Slot& slot, int64_t time) const {
  return slot.cluster ? time - Modulo(time - *slot.cluster, clusters_) : time;
}

std::optional<Dependence> Placer::PlaceLate(const std::vector<bool>& first) {
  std::vector<std::vector<const Dependence*>> after(slots_.size());
  for (const Dependence& dependence : dependences_) after[dependence.from].push_back(&dependence);
  std::vector<int32_t> all(slots_.size());
  std::iota(all.begin(), all.end(), 0);

  for (std::set<int32_t> open(all.begin(), all.end()); !open.empty();) {
    for (const Dependence* dependence : after[open.extract(open.begin()).value()]) {
      Slot& to = slots_[dependence->to];
      const int64_t earliest =
          AtOrAfter(to, slots_[dependence->from].earliest - Slack(*dependence));
      if (earliest > to.latest) return *dependence;
      if (earliest <= to.earliest) continue;
      to.earliest = earliest;
      open.insert(dependence->to);
    }
  }

  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    const int64_t step_start = slot.latest - slot.latest % clusters_;
    slot.time =
        std::max(slot.earliest, step_start + slot.cluster.value_or(first[i] ? 0 : main_cluster_));
  }
  // This cannot fail: the earliest times keep every bound.
  std::vector<std::pair<int32_t, int64_t>> log;
  Propagate(all, log);
  return std::nullopt;
}

bool Placer::Propagate(std::span<const int32_t> moved,
                       std::vector<std::pair<int32_t, int64_t>>& log) {
  for (std::set<int32_t, std::greater<>> open(moved.begin(), moved.end()); !open.empty();) {
    const Slot& slot = slots_[open.extract(open.begin()).value()];
    steps_ += slot.before.size();
    for (const Bound& bound : slot.before) {
      Slot& other = slots_[bound.op];
      const int64_t time = AtOrBefore(other, slot.time + bound.slack);
      if (time >= other.time) continue;
      if (time < other.earliest) return false;
      log.emplace_back(bound.op, std::exchange(other.time, time));
      open.insert(bound.op);
    }
  }
  return true;
}

bool Placer::TryLead(int32_t op, std::span<const int32_t> users, int64_t lead) {
  if (steps_ > kMaxSteps) return false;
  Slot& slot = slots_[op];
  int64_t time = slot.time;
  for (const int32_t user : users) {
    time = std::min(time, (slots_[user].time / clusters_ - lead) * clusters_);
    slots_[user].before.push_back({op, -lead * clusters_});
  }
  std::vector<std::pair<int32_t, int64_t>> log = {{op, slot.time}};
  slot.time = std::max(slot.earliest, AtOrAfter(slot, time));

  std::vector<int32_t> moved(users.begin(), users.end());
  moved.push_back(op);
  if (Propagate(moved, log)) return true;
  for (auto entry = log.rbegin(); entry != log.rend(); ++entry) {
    slots_[entry->first].time = entry->second;
  }
  for (const int32_t user : users) slots_[user].before.pop_back();
  return false;
}

Schedule Placer::schedule() const {
  Schedule schedule;
  for (const Slot& slot : slots_)
    schedule.push_back({slot.time / clusters_, slot.time % clusters_});
  return schedule;
}

}  // namespace sluice
