#include "core/check/solver/solver.h"

#include <algorithm>

#include "core/ir/integers.h"

namespace sluice::check {
namespace {

using Node = Algebra::Node;
using Variable = Algebra::Variable;

constexpr int64_t kFormulaSteps = 5;
constexpr int kMaxLevels = 1000;
constexpr int kMaxDepth = 1000;
// Each level of case splitting has a bit of Reasons. Deeper ones share the last.
constexpr int kLastBit = 63;

// Chains of these, as a checksum makes, are hard to solve, and their range is usually enough.
bool IsRemainderOfRemainder(const Algebra& algebra, const Variable& variable) {
  return variable.kind == Variable::Kind::kMod &&
         std::ranges::any_of(variable.a.parts(), [&](const Term::Part& part) {
           return algebra[part.var].kind == Variable::Kind::kMod ||
                  algebra[part.var].kind == Variable::Kind::kSelect;
         });
}

}  // namespace

Answer Solver::Solve(Formula formula, int64_t steps) {
  if (impossible_.contains(formula) || formula.IsFalse()) return {Answer::Kind::kImpossible};
  constraints_.clear();
  disjunctions_.clear();
  deferred_.clear();
  assumed_.clear();
  active_.clear();
  assumed_order_.clear();
  active_order_.clear();
  steps = std::min(steps, algebra_.effort().left());
  effort_ = Effort(steps);
  const Answer answer = Assume(formula, 0, 0);
  algebra_.effort().Spend(steps - effort_.left());
  if (effort_.exhausted()) return {Answer::Kind::kUnknown};
  if (answer.impossible()) impossible_.insert(formula);
  return answer;
}

Answer Solver::Assume(Formula formula, Reasons reasons, int level) {
  const size_t constraints = constraints_.size();
  const size_t disjunctions = disjunctions_.size();
  const size_t deferred = deferred_.size();
  const size_t assumed = assumed_order_.size();
  const size_t active = active_order_.size();
  const Answer answer =
      Add(formula, reasons) ? Search(level) : Answer{Answer::Kind::kImpossible, reasons};
  if (answer.possible()) return answer;
  constraints_.resize(constraints);
  deferred_.resize(deferred, Formula::True());
  disjunctions_.erase(disjunctions_.begin() + disjunctions, disjunctions_.end());
  for (; assumed_order_.size() > assumed; assumed_order_.pop_back()) {
    assumed_.erase(assumed_order_.back());
  }
  for (; active_order_.size() > active; active_order_.pop_back()) {
    active_.erase(active_order_.back());
  }
  return answer;
}

Answer Solver::Search(int level) {
  if (level > kMaxLevels) return {Answer::Kind::kUnknown};
  const Answer linear = SolveLinear(constraints_, model_, effort_);
  if (!linear.possible()) return linear;
  values_.clear();
  truths_.clear();
  const auto broken = std::ranges::find_if(disjunctions_, [&](const Disjunction& disjunction) {
    const Node& node = algebra_[disjunction.formula];
    const bool is_split =
        node.kind == Node::Kind::kAnd && (assumed_.contains(!node.a) || assumed_.contains(!node.b));
    return !is_split && Holds(disjunction.formula, 0) != true;
  });
  if (broken == disjunctions_.end()) {
    const auto needed = std::ranges::find_if(
        deferred_, [&](Formula definition) { return !assumed_.contains(definition); });
    return needed == deferred_.end() ? linear : Assume(*needed, 0, level + 1);
  }

  const Node& node = algebra_[broken->formula];
  const bool is_inequality = node.kind == Node::Kind::kZero;
  const Formula cases[] = {is_inequality ? algebra_.Less(node.term, 0) : !node.a,
                           is_inequality ? algebra_.Less(0, node.term) : !node.b};
  const Reasons bit = Reasons{1} << std::min(level, kLastBit);
  Reasons reasons = broken->reasons;
  for (const Formula alternative : cases) {
    const Answer answer = Assume(alternative, bit, level + 1);
    // What is impossible whichever case holds need not be refuted twice.
    if (!answer.impossible() || (answer.reasons & bit) == 0) return answer;
    reasons |= level > kLastBit ? answer.reasons : answer.reasons & ~bit;
  }
  return {Answer::Kind::kImpossible, reasons};
}

bool Solver::Add(Formula formula, Reasons& reasons) {
  std::vector<Disjunction> pending = {{formula, reasons}};
  while (!pending.empty()) {
    const auto [next, why] = pending.back();
    pending.pop_back();
    effort_.Spend(kFormulaSteps);
    const auto opposite = assumed_.find(!next);
    if (next.IsFalse() || opposite != assumed_.end()) {
      reasons = next.IsFalse() ? why : why | opposite->second;
      return false;
    }
    if (next == Formula::True() || !assumed_.try_emplace(next, why).second) continue;
    assumed_order_.push_back(next);
    const Node& node = algebra_[next];
    Activate(node.term, pending);
    if (node.kind == Node::Kind::kNonNegative) {
      constraints_.push_back({next.negated() ? Term(-1) - node.term : node.term, false, why});
    } else if (next.negated()) {
      disjunctions_.push_back({next, why});
    } else if (node.kind == Node::Kind::kZero) {
      constraints_.push_back({node.term, true, why});
    } else {
      // The later conjunct is nearer the question, so its disjunctions are tried first.
      pending.push_back({node.a, why});
      pending.push_back({node.b, why});
    }
  }
  return true;
}

void Solver::Activate(const Term& term, std::vector<Disjunction>& pending) {
  for (const Term::Part& part : term.parts()) {
    if (!active_.insert(part.var).second) continue;
    active_order_.push_back(part.var);
    const Variable& variable = algebra_[part.var];
    const Term self = Term::Of(part.var);
    if (variable.range.HasLow()) constraints_.push_back({self - variable.range.low});
    if (variable.range.HasHigh()) constraints_.push_back({variable.range.high - self});
    if (IsRemainderOfRemainder(algebra_, variable) && variable.definition != Formula::True()) {
      deferred_.push_back(variable.definition);
    } else {
      pending.push_back({variable.definition, 0});
    }
  }
}

std::optional<int64_t> Solver::ValueOf(const Term& term, int depth) {
  return term.Evaluate([&](Var var) { return ValueOf(var, depth + 1); });
}

// A variable that is not active takes the value that its operands give it.
std::optional<int64_t> Solver::ValueOf(Var var, int depth) {
  if (active_.contains(var)) return model_[var];
  if (const auto known = values_.find(var); known != values_.end()) return known->second;
  if (depth > kMaxDepth) return std::nullopt;
  effort_.Spend(kFormulaSteps);
  const Variable& variable = algebra_[var];
  const std::optional<int64_t> a = ValueOf(variable.a, depth);
  const std::optional<int64_t> b = ValueOf(variable.b, depth);
  std::optional<int64_t> value;
  if (variable.kind == Variable::Kind::kFree && variable.definition == Formula::True()) {
    value = std::clamp<int64_t>(0, variable.range.low, variable.range.high);
  } else if (variable.kind == Variable::Kind::kSelect) {
    if (const auto holds = Holds(variable.condition, depth)) value = *holds ? a : b;
  } else if (a && b) {
    if (variable.kind == Variable::Kind::kDiv) value = DivideDown(*a, *b);
    if (variable.kind == Variable::Kind::kMod) value = Modulo(*a, *b);
    if (variable.kind == Variable::Kind::kMin) value = std::min(*a, *b);
  }
  return values_[var] = value;
}

std::optional<bool> Solver::Holds(Formula formula, int depth) {
  auto signed_truth = [&](std::optional<bool> truth) {
    return truth ? std::optional(*truth != formula.negated()) : std::nullopt;
  };
  if (const auto known = truths_.find(formula.node()); known != truths_.end()) {
    return signed_truth(known->second);
  }
  if (depth > kMaxDepth) return std::nullopt;
  effort_.Spend(kFormulaSteps);
  const Node& node = algebra_[formula];
  std::optional<bool> truth;
  if (node.kind == Node::Kind::kAnd) {
    truth = Holds(node.b, depth + 1);
    if (truth != false) {
      const std::optional<bool> other = Holds(node.a, depth + 1);
      if (other != true) truth = other;
    }
  } else if (const std::optional<int64_t> value = ValueOf(node.term, depth)) {
    truth = node.kind == Node::Kind::kNonNegative ? *value >= 0 : *value == 0;
  }
  return signed_truth(truths_[formula.node()] = truth);
}

}  // namespace sluice::check
