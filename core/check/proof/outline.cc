#include "core/check/proof/outline.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/ir/ops.h"

namespace sluice::check {
namespace {

constexpr int64_t kMaxPeriod = 2 * kMaxStages;

int64_t LargestModulus(const Expr& expr) {
  const bool counts =
      expr.kind() == Expr::Kind::kMod && expr.operands()[1].constant() <= kMaxPeriod;
  int64_t largest = counts ? expr.operands()[1].constant() : 1;
  for (const Expr& operand : expr.operands()) largest = std::max(largest, LargestModulus(operand));
  return largest;
}

void Merge(const Outline::Contents& inner, Outline::Contents& outer) {
  outer.touched.insert(inner.touched.begin(), inner.touched.end());
  outer.written.insert(inner.written.begin(), inner.written.end());
  outer.covered.insert(inner.covered.begin(), inner.covered.end());
  outer.scratch.insert(inner.scratch.begin(), inner.scratch.end());
  outer.commits |= inner.commits;
  outer.waits |= inner.waits;
  outer.nested |= inner.commits | inner.waits;
  outer.aborts |= inner.aborts;
  outer.forks |= inner.forks;
  outer.period = std::max(outer.period, inner.period);
}

}  // namespace

Outline::Outline(const Function& function)
    : definitions_(function.values.size()), largest_waits_(kMaxQueues) {
  depths_[nullptr] = 0;
  Read(function.body, nullptr, all_);
}

void Outline::Read(const Region& region, const Op* loop, Contents& contents) {
  for (const Op& op : region.ops) {
    for (int i = 0; i < op.results.size(); ++i) {
      definitions_[op.results[i]] = {&op, &region, loop, i};
    }
    for (const View& view : op.views) {
      contents.touched.insert(view.buffer);
      if (op.kind == OpKind::kFree) continue;
      if (Writes(view.mode)) contents.written.insert(view.buffer);
      if (view.mode == Mode::kOut) contents.covered.insert(view.buffer);
      if (view.mode == Mode::kScratch) contents.scratch.insert(view.buffer);
    }
    ForEachExpr(op, [&](const Expr& expr) {
      contents.period = std::max(contents.period, LargestModulus(expr));
    });
    contents.aborts |= op.kind == OpKind::kAbortIf;
    contents.forks |= op.kind == OpKind::kParallel;
    if (op.kind == OpKind::kBarrier) contents.waits.set();
    if (op.kind == OpKind::kCommit) contents.commits.set(QueueOf(op));
    if (op.kind == OpKind::kWait) {
      contents.waits.set(QueueOf(op));
      largest_waits_[QueueOf(op)] = std::max(largest_waits_[QueueOf(op)], WaitCount(op));
    }
    if (op.regions.empty()) continue;

    Contents& inner = contents_[&op];
    if (IsLoop(op)) depths_.emplace(&op, depths_[loop] + 1);
    for (const Region& body : op.regions) {
      for (int i = 0; i < body.args.size(); ++i) {
        definitions_[body.args[i]] = {&op, &body, &op, i, true};
      }
      inner.period = std::clamp<int64_t>(body.args.size(), inner.period, kMaxPeriod);
      for (const Expr& yield : body.yields) {
        inner.period = std::max(inner.period, LargestModulus(yield));
      }
      Read(body, IsLoop(op) ? &op : loop, inner);
    }
    Merge(inner, contents);
  }
}

bool Outline::IsRecurrent(ValueId carried) {
  const auto [entry, is_new] = recurrent_.try_emplace(carried, false);
  if (!is_new) return entry->second;
  const int depth = depths_[definitions_[carried].loop];
  std::vector<ValueId> pending;
  absl::flat_hash_set<ValueId> seen;
  AddOperands(carried, pending);
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (value == carried) return entry->second = true;
    const bool is_inside = depths_[definitions_[value].loop] >= depth;
    if (is_inside && seen.insert(value).second) AddOperands(value, pending);
  }
  return false;
}

void Outline::AddOperands(ValueId value, std::vector<ValueId>& operands) const {
  auto add = [&](const Expr& expr) {
    ForEachValue(expr, [&](ValueId id) { operands.push_back(id); });
  };
  const Definition& definition = definitions_[value];
  const Op& op = *definition.op;
  if (op.kind == OpKind::kLet || op.kind == OpKind::kIf) {
    add(op.scalars[0]);
    for (const Region& branch : op.regions) add(branch.yields[definition.position]);
  } else if (IsLoop(op)) {
    add(op.scalars[0]);
    add(op.scalars[1]);
    const int carried = definition.position - (definition.is_argument ? 1 : 0);
    if (carried < 0) return;
    add(op.scalars[kLoopBounds + carried]);
    add(op.regions[0].yields[carried]);
  }
}

}  // namespace sluice::check
