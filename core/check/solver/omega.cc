#include "core/check/solver/omega.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <utility>

#include "core/ir/integers.h"

namespace sluice::check {
namespace {

using Constraints = std::vector<Constraint>;

constexpr int64_t kConstraintSteps = 8;
constexpr int kMaxDepth = 500;
// Elimination can square their number. Past this it never comes down again, and only fills memory.
constexpr size_t kMaxConstraints = 20'000;
constexpr Answer kPossible = {Answer::Kind::kPossible};
constexpr Answer kUnknown = {Answer::Kind::kUnknown};

Answer Impossible(Reasons reasons) { return {Answer::Kind::kImpossible, reasons}; }

// Divides each constraint by its common factor, and drops those without variables.
std::optional<Answer> Normalize(Constraints& constraints) {
  for (Constraint& constraint : constraints) {
    Term& term = constraint.term;
    if (term.overflowed()) return kUnknown;
    const int64_t gcd = term.Gcd();
    if (gcd == 1) continue;
    const int64_t rest = gcd == 0 ? term.constant() : term.constant() % gcd;
    if (constraint.equality ? rest != 0 : gcd == 0 && rest < 0) {
      return Impossible(constraint.reasons);
    }
    if (gcd != 0) term = term.DividedBy(gcd);
  }
  std::erase_if(constraints,
                [](const Constraint& constraint) { return constraint.term.IsConstant(); });
  return std::nullopt;
}

// Orders terms by their variable parts, up to sign.
int CompareDirections(const Term& a, const Term& b) {
  const auto x = a.parts();
  const auto y = b.parts();
  if (x.size() != y.size()) return x.size() < y.size() ? -1 : 1;
  const int64_t sign_x = x[0].factor > 0 ? 1 : -1;
  const int64_t sign_y = y[0].factor > 0 ? 1 : -1;
  for (size_t i = 0; i < x.size(); ++i) {
    const std::pair p(x[i].var, x[i].factor * sign_x);
    const std::pair q(y[i].var, y[i].factor * sign_y);
    if (p != q) return p < q ? -1 : 1;
  }
  return 0;
}

// Keeps the tightest bound on each side of each direction. Two that meet become an equality.
std::optional<Answer> MergeParallel(Constraints& inequalities) {
  std::vector<Constraint*> order;
  order.reserve(inequalities.size());
  for (Constraint& inequality : inequalities) order.push_back(&inequality);
  std::ranges::sort(order, [](const Constraint* a, const Constraint* b) {
    const int direction = CompareDirections(a->term, b->term);
    if (direction != 0) return direction < 0;
    return std::pair(a->term.constant(), a->reasons) < std::pair(b->term.constant(), b->reasons);
  });
  Constraints kept;
  kept.reserve(order.size());
  for (size_t i = 0, end = 0; i < order.size(); i = end) {
    Constraint* tightest = order[i];
    Constraint* opposite = nullptr;
    for (end = i + 1;
         end < order.size() && CompareDirections(tightest->term, order[end]->term) == 0; ++end) {
      const bool opposes = order[end]->term.parts()[0].factor != tightest->term.parts()[0].factor;
      if (opposes && opposite == nullptr) opposite = order[end];
    }
    if (opposite != nullptr) {
      const __int128 room = __int128{tightest->term.constant()} + opposite->term.constant();
      if (room < 0) return Impossible(tightest->reasons | opposite->reasons);
      if (room == 0) {
        tightest->equality = true;
        tightest->reasons |= opposite->reasons;
      } else {
        kept.push_back(std::move(*opposite));
      }
    }
    kept.push_back(std::move(*tightest));
  }
  inequalities = std::move(kept);
  return std::nullopt;
}

// The variable whose elimination loses no precision, if there is one, and adds fewest constraints.
Var CheapestVariable(const Constraints& inequalities) {
  struct Use {
    Var var;
    int64_t bounds[2] = {0, 0};
    int64_t largest_factor[2] = {0, 0};
  };
  absl::InlinedVector<Use, 24> uses;
  for (const Constraint& inequality : inequalities) {
    for (const Term::Part& part : inequality.term.parts()) {
      auto use = std::ranges::lower_bound(uses, part.var, {}, &Use::var);
      if (use == uses.end() || use->var != part.var) use = uses.insert(use, {part.var});
      const int side = part.factor > 0 ? 0 : 1;
      ++use->bounds[side];
      use->largest_factor[side] = std::max(use->largest_factor[side], std::abs(part.factor));
    }
  }
  return std::ranges::min(uses, {},
                          [](const Use& use) {
                            return std::tuple(
                                std::max<int64_t>(1, std::ranges::min(use.largest_factor)),
                                use.bounds[0] * use.bounds[1] - use.bounds[0] - use.bounds[1]);
                          })
      .var;
}

class Omega {
 public:
  Omega(Model& model, Effort& effort) : model_(model), effort_(effort) {}

  Answer Solve(Constraints constraints, int depth);

 private:
  // The constraints that bound one variable from below and from above, and the others.
  struct Split {
    Var var;
    Constraints lower, upper, rest;
  };

  Answer Substitute(Constraints constraints, const Constraint& equality, int depth);
  Answer Eliminate(Constraints inequalities, int depth);
  Answer TrySplinters(const Split& split, Reasons reasons, int depth);
  // Eliminates the variable. The real shadow needs any room between its bounds; the dark shadow
  // needs enough for an integer.
  Constraints Shadow(const Split& split, Constraints rest, bool dark);
  // Gives the variable a value within its bounds, if the model leaves one.
  bool Fit(const Split& split);
  std::optional<int64_t> ValueOf(const Term& term) const;

  Model& model_;
  Effort& effort_;
};

Answer Omega::Solve(Constraints constraints, int depth) {
  if (!effort_.Spend(kConstraintSteps * constraints.size()) || depth > kMaxDepth) return kUnknown;
  if (const auto answer = Normalize(constraints)) return *answer;
  if (constraints.empty()) return kPossible;
  auto equality = std::ranges::find(constraints, true, &Constraint::equality);
  if (equality == constraints.end()) {
    if (const auto answer = MergeParallel(constraints)) return *answer;
    equality = std::ranges::find(constraints, true, &Constraint::equality);
  }
  if (equality == constraints.end()) return Eliminate(std::move(constraints), depth + 1);
  const Constraint chosen = *equality;
  return Substitute(std::move(constraints), chosen, depth + 1);
}

// With a factor of 1, the equality gives a variable's value. Otherwise a change of variable shrinks
// its other factors, as in Euclid's algorithm.
Answer Omega::Substitute(Constraints constraints, const Constraint& equality, int depth) {
  const Term::Part least = std::ranges::min(
      equality.term.parts(), {}, [](const Term::Part& part) { return std::abs(part.factor); });
  const int64_t size = std::abs(least.factor);
  Term change = (equality.term * (least.factor > 0 ? 1 : -1)).DividedBy(size);
  if (size != 1) change = change - Term::Of(least.var);
  for (Constraint& constraint : constraints) {
    const int64_t factor = constraint.term.FactorOf(least.var);
    if (factor == 0) continue;
    constraint.term = Term::Combine(1, constraint.term, -factor, change);
    if (size == 1) constraint.reasons |= equality.reasons;
  }
  const Answer answer = Solve(std::move(constraints), depth);
  if (!answer.possible()) return answer;
  const std::optional<int64_t> value = ValueOf(Term::Of(least.var) - change);
  if (!value) return kUnknown;
  model_[least.var] = *value;
  return answer;
}

Answer Omega::Eliminate(Constraints inequalities, int depth) {
  Split split{CheapestVariable(inequalities)};
  split.rest.reserve(inequalities.size());
  for (Constraint& inequality : inequalities) {
    const int64_t factor = inequality.term.FactorOf(split.var);
    (factor > 0   ? split.lower
     : factor < 0 ? split.upper
                  : split.rest)
        .push_back(std::move(inequality));
  }
  auto is_unit = [&](const Constraint& bound) {
    return std::abs(bound.term.FactorOf(split.var)) == 1;
  };
  const bool exact =
      std::ranges::all_of(split.lower, is_unit) || std::ranges::all_of(split.upper, is_unit);
  if (split.rest.size() + split.lower.size() * split.upper.size() > kMaxConstraints)
    return kUnknown;
  const Answer real =
      Solve(Shadow(split, exact ? std::move(split.rest) : split.rest, false), depth);
  if (!real.possible() || Fit(split)) return real;
  if (exact) return kUnknown;
  const Answer dark = Solve(Shadow(split, split.rest, true), depth);
  if (dark.impossible()) return TrySplinters(split, dark.reasons, depth);
  return dark.possible() && Fit(split) ? dark : kUnknown;
}

// A solution outside the dark shadow lies close to one of the lower bounds.
Answer Omega::TrySplinters(const Split& split, Reasons reasons, int depth) {
  Constraints all = split.rest;
  int64_t largest = 1;
  for (const Constraints* bounds : {&split.lower, &split.upper}) {
    for (const Constraint& bound : *bounds) {
      all.push_back(bound);
      reasons |= bound.reasons;
      largest = std::max(largest, -bound.term.FactorOf(split.var));
    }
  }
  for (const Constraint& bound : split.lower) {
    const int64_t factor = bound.term.FactorOf(split.var);
    for (int64_t gap = 0; gap < factor - DivideUp(factor, largest); ++gap) {
      Constraints splinter = all;
      splinter.push_back({bound.term - gap, true});
      const Answer answer = Solve(std::move(splinter), depth);
      if (!answer.impossible()) return answer;
      reasons |= answer.reasons;
    }
  }
  return Impossible(reasons);
}

Constraints Omega::Shadow(const Split& split, Constraints rest, bool dark) {
  if (!effort_.Spend(kConstraintSteps * split.lower.size() * split.upper.size())) return rest;
  for (const Constraint& lower : split.lower) {
    const int64_t a = lower.term.FactorOf(split.var);
    for (const Constraint& upper : split.upper) {
      const int64_t b = -upper.term.FactorOf(split.var);
      Term room = Term::Combine(b, lower.term, a, upper.term);
      if (dark) room = room - Term(a - 1) * (b - 1);
      rest.push_back({std::move(room), false, lower.reasons | upper.reasons});
    }
  }
  return rest;
}

bool Omega::Fit(const Split& split) {
  model_[split.var] = 0;
  int64_t low = -INT64_MAX;
  int64_t high = INT64_MAX;
  for (const Constraints* bounds : {&split.lower, &split.upper}) {
    for (const Constraint& bound : *bounds) {
      const std::optional<int64_t> rest = ValueOf(bound.term);
      if (!rest) return false;
      const int64_t factor = bound.term.FactorOf(split.var);
      if (factor > 0) low = std::max(low, DivideUp(-*rest, factor));
      if (factor < 0) high = std::min(high, DivideDown(*rest, -factor));
    }
  }
  if (low > high) return false;
  model_[split.var] = std::clamp<int64_t>(0, low, high);
  return true;
}

std::optional<int64_t> Omega::ValueOf(const Term& term) const {
  return term.Evaluate([&](Var var) {
    const auto entry = model_.find(var);
    return std::optional(entry == model_.end() ? 0 : entry->second);
  });
}

}  // namespace

Answer SolveLinear(std::vector<Constraint> constraints, Model& model, Effort& effort) {
  model.clear();
  return Omega(model, effort).Solve(std::move(constraints), 0);
}

}  // namespace sluice::check
