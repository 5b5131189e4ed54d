#include "core/check/proof/recurrence.h"

#include <algorithm>
#include <utility>

#include "core/ir/limits.h"

namespace sluice::check {
namespace {

// Widening: a bound that still moves after this many rounds is dropped.
constexpr int kRoundsBeforeWidening = 8;

}  // namespace

Recurrences::Recurrences(std::vector<Term> first, Transfer transfer, Algebra& algebra) {
  for (Term& term : first) {
    const Range range = algebra.RangeOf(term);
    values_.push_back({std::move(term), range});
  }
  FindForms(transfer, algebra);
  FindCycles(transfer, algebra);
  FindRanges(transfer, algebra);
}

void Recurrences::FindForms(Transfer transfer, Algebra& algebra) {
  std::vector<Term> now;
  for (size_t i = 0; i < values_.size(); ++i) now.push_back(algebra.Fresh());
  const std::vector<Term> next = transfer(now);
  for (size_t i = 0; i < values_.size() && algebra.effort().Spend(values_.size()); ++i) {
    Recurrence& value = values_[i];
    value.increment = algebra.RangeOf(next[i] - now[i]);
    if (const Term sum = next[i] + now[i]; sum.IsConstant()) {
      value.cycle = {value.first, sum - value.first};
    }
    if (next[i].parts().size() != 1 || next[i] != Term::Of(next[i].parts()[0].var)) continue;

    const Algebra::Variable& variable = algebra[next[i].parts()[0].var];
    if (variable.kind == Algebra::Variable::Kind::kMod && (variable.a - now[i]).IsConstant()) {
      value.increment = algebra.RangeOf(variable.a - now[i]);
      value.modulus = variable.b.constant();
    }
    // Values that take each other's places.
    std::vector<Term> cycle;
    size_t source = i;
    do {
      cycle.push_back(values_[source].first);
      source = std::ranges::find(now, next[source]) - now.begin();
    } while (source != i && source < now.size() && cycle.size() < kMaxStages);
    if (source == i) value.cycle = std::move(cycle);
  }
}

// Steps each value by itself for as long as it stays a constant, as a ring's index does.
void Recurrences::FindCycles(Transfer transfer, Algebra& algebra) {
  for (size_t i = 0; i < values_.size() && algebra.effort().Spend(values_.size()); ++i) {
    if (HasClosedForm(i) || !values_[i].first.IsConstant()) continue;
    std::vector<Term> now;
    for (size_t other = 0; other < values_.size(); ++other) now.push_back(algebra.Fresh());
    std::vector<Term> cycle;
    now[i] = values_[i].first;
    do {
      cycle.push_back(now[i]);
      now[i] = transfer(now)[i];
    } while (now[i].IsConstant() && now[i] != cycle[0] && now[i] != cycle.back() &&
             cycle.size() < kMaxStages);
    if (now[i] == cycle[0]) values_[i].cycle = std::move(cycle);
  }
}

void Recurrences::FindRanges(Transfer transfer, Algebra& algebra) {
  const int patience = std::min<int>(values_.size(), kRoundsBeforeWidening);
  bool changed = true;
  for (int round = 0; changed && !algebra.effort().exhausted(); ++round) {
    std::vector<Term> now;
    for (const Recurrence& value : values_) now.push_back(algebra.Fresh(value.range));
    const std::vector<Term> next = transfer(now);
    changed = false;
    for (size_t i = 0; i < values_.size(); ++i) {
      Range& range = values_[i].range;
      Range wider = Hull(range, algebra.RangeOf(next[i]));
      if (round > patience && wider.low != range.low) wider.low = -Range::kUnbounded;
      if (round > patience && wider.high != range.high) wider.high = Range::kUnbounded;
      changed |= wider != range;
      range = wider;
    }
  }
}

bool Recurrences::HasClosedForm(int position) const {
  const Recurrence& value = values_[position];
  return !value.cycle.empty() || value.increment.low == value.increment.high;
}

Term Recurrences::At(int position, const Term& iteration, Algebra& algebra) const {
  const Recurrence& value = values_[position];
  if (!value.cycle.empty()) {
    const Term phase = algebra.Mod(iteration, value.cycle.size());
    Term result = value.cycle[0];
    for (int64_t i = 1; i < value.cycle.size(); ++i) {
      result = algebra.Select(algebra.Equal(phase, i), value.cycle[i], result);
    }
    return result;
  }
  if (HasClosedForm(position)) {
    Term sum = value.first + iteration * value.increment.low;
    if (value.modulus == 0) return sum;
    Term wrapped = algebra.Mod(sum, value.modulus);
    // Only a first value that is out of range differs from its remainder.
    if (algebra.Mod(value.first, value.modulus) == value.first) return wrapped;
    return algebra.Select(algebra.LessEqual(iteration, 0), value.first, wrapped);
  }
  const Term steps = algebra.Max(iteration, 0);
  Term result = algebra.Fresh(value.range);
  Formula bounds = Formula::True();
  if (value.increment.HasLow()) {
    bounds = algebra.LessEqual(value.first + steps * value.increment.low, result);
  }
  if (value.increment.HasHigh()) {
    bounds =
        algebra.And(bounds, algebra.LessEqual(result, value.first + steps * value.increment.high));
  }
  algebra.Define(result, bounds);
  return result;
}

}  // namespace sluice::check
