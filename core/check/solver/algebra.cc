#include "core/check/solver/algebra.h"

#include <algorithm>
#include <numeric>

#include "core/ir/integers.h"

namespace sluice::check {
namespace {

using Kind = Algebra::Variable::Kind;

// Steps are charged for what is stored, so that the budget also bounds memory.
constexpr int64_t kVariableSteps = 200;
constexpr int64_t kNodeSteps = 100;
constexpr size_t kMaxMonomials = 32;
// A product is ordered against this many of the first that share a factor with it.
constexpr size_t kMaxMultiples = 4;
// And known to differ by up to this many times that factor, as a pipeline's rows in a flat array
// do.
constexpr int64_t kMaxGap = 8;

// Splits a term into divisor * whole + rest, moving only the factors that divide evenly.
std::pair<Term, Term> SplitMultiples(const Term& term, int64_t divisor) {
  Term whole = DivideDown(term.constant(), divisor);
  for (const Term::Part& part : term.parts()) {
    if (part.factor % divisor == 0) whole = whole + Term::Of(part.var) * (part.factor / divisor);
  }
  return {whole, term - whole * divisor};
}

Range Quotients(Range range, int64_t divisor) {
  return {range.HasLow() ? DivideDown(range.low, divisor) : range.low,
          range.HasHigh() ? DivideDown(range.high, divisor) : range.high};
}

}  // namespace

Term Algebra::Fresh(Range range) {
  effort_.Spend(kVariableSteps);
  variables_.push_back({.range = range});
  return Term::Of(variables_.size() - 1);
}

void Algebra::Define(const Term& variable, Formula fact) {
  if (variable.IsConstant()) return;
  Formula& definition = variables_[variable.parts()[0].var].definition;
  definition = And(definition, fact);
}

Term Algebra::Div(const Term& a, int64_t divisor) {
  auto [whole, rest] = SplitMultiples(a, divisor);
  if (Abandons(rest)) return 0;
  const Range range = Quotients(RangeOf(rest), divisor);
  if (range.low == range.high) return whole + range.low;
  const int64_t gcd = std::gcd(rest.Gcd(), divisor);
  rest = rest.DividedBy(gcd);
  divisor /= gcd;
  const auto [quotient, is_new] =
      Intern({.kind = Kind::kDiv, .a = rest, .b = divisor, .range = range});
  if (is_new) {
    const Term remainder = rest - quotient * divisor;
    Define(quotient, And(LessEqual(0, remainder), Less(remainder, divisor)));
  }
  return whole + quotient;
}

Term Algebra::Mod(const Term& a, int64_t divisor) {
  const Term rest = SplitMultiples(a, divisor).second;
  if (Abandons(rest)) return 0;
  const Range quotients = Quotients(RangeOf(rest), divisor);
  if (quotients.low == quotients.high) return rest - Term(quotients.low) * divisor;
  if (const int64_t gcd = std::gcd(rest.Gcd(), divisor); gcd > 1) {
    return Mod(rest.DividedBy(gcd), divisor / gcd) * gcd + Modulo(rest.constant(), gcd);
  }
  const auto [remainder, is_new] = Intern(
      {.kind = Kind::kMod, .a = rest, .b = divisor, .range = Hull({0, 0}, Exactly(divisor - 1))});
  if (is_new) Define(remainder, Equal(rest, Div(rest, divisor) * divisor + remainder));
  return remainder;
}

Term Algebra::Min(const Term& a, const Term& b) {
  const Formula a_is_least = LessEqual(a, b);
  if (a_is_least == Formula::True()) return a;
  if (LessEqual(b, a) == Formula::True()) return b;
  const Range x = RangeOf(a);
  const Range y = RangeOf(b);
  const auto [least, is_new] =
      Intern({.kind = Kind::kMin,
              .a = a,
              .b = b,
              .range = {std::min(x.low, y.low), std::min(x.high, y.high)}});
  if (is_new) {
    Define(least, And(And(LessEqual(least, a), LessEqual(least, b)),
                      Or(Equal(least, a), Equal(least, b))));
  }
  return least;
}

Term Algebra::Select(Formula condition, const Term& then, const Term& otherwise) {
  if (condition == Formula::True() || then == otherwise) return then;
  if (condition.IsFalse()) return otherwise;
  if (condition.negated()) return Select(!condition, otherwise, then);
  const Term difference = then - otherwise;
  if (difference.IsConstant() && !(then == 1 && otherwise == 0)) {
    return otherwise + Select(condition, 1, 0) * difference.constant();
  }
  const auto [chosen, is_new] = Intern({.kind = Kind::kSelect,
                                        .a = then,
                                        .b = otherwise,
                                        .condition = condition,
                                        .range = Hull(RangeOf(then), RangeOf(otherwise))});
  if (is_new) {
    Define(chosen,
           Or(And(condition, Equal(chosen, then)), And(!condition, Equal(chosen, otherwise))));
  }
  return chosen;
}

Term Algebra::Product(const Term& a, const Term& b) {
  if (a.parts().size() * b.parts().size() > kMaxMonomials) return Fresh(RangeOf(a) * RangeOf(b));
  Term sum = Term::Combine(a.constant(), b, b.constant(), a - a.constant());
  for (const Term::Part& x : a.parts()) {
    for (const Term::Part& y : b.parts()) {
      sum = sum + ProductOf(std::min(x.var, y.var), std::max(x.var, y.var)) * x.factor * y.factor;
    }
  }
  return sum;
}

Term Algebra::ProductOf(Var x, Var y) {
  const auto [product, is_new] = Intern({.kind = Kind::kProduct,
                                         .a = Term::Of(x),
                                         .b = Term::Of(y),
                                         .range = variables_[x].range * variables_[y].range});
  if (!is_new) return product;
  // A maximum is the negation of a variable, and it is the maximum that compares with other counts.
  const auto sign = [&](Var var) { return variables_[var].range.high <= 0 ? -1 : 1; };
  const Term multiple = product * (sign(x) * sign(y));
  for (const auto& [shared, own] : {std::pair(x, y), std::pair(y, x)}) {
    const Term size = Term::Of(shared) * sign(shared);
    const Term count = Term::Of(own) * sign(own);
    std::vector<std::pair<Term, Term>>& multiples = multiples_[shared];
    if (multiples.empty()) multiples.emplace_back(0, 0);
    for (const auto& [other_count, other] : multiples) {
      Formula order = Formula::True();
      for (int64_t gap = -kMaxGap; gap <= kMaxGap; ++gap) {
        const Term near = other + size * gap;
        order = And(order, And(Or(Less(other_count + gap, count), LessEqual(multiple, near)),
                               Or(Less(count, other_count + gap), LessEqual(near, multiple))));
      }
      Define(product, Or(Less(size, 0), order));
    }
    if (multiples.size() < kMaxMultiples) multiples.emplace_back(count, multiple);
  }
  return product;
}

Range Algebra::RangeOf(const Term& term) const {
  if (term.overflowed()) return {};
  Range range = Exactly(term.constant());
  for (const Term::Part& part : term.parts()) {
    range = range + variables_[part.var].range * Exactly(part.factor);
  }
  return range;
}

Formula Algebra::LessEqual(const Term& a, const Term& b) {
  Term room = b - a;
  if (Abandons(room)) return Formula::True();
  const Range range = RangeOf(room);
  if (range.low >= 0) return Formula::True();
  if (range.high < 0) return Formula::False();
  room = room.DividedBy(room.Gcd());
  if (room.parts()[0].factor > 0) return Intern(Node::Kind::kNonNegative, room);
  return !Intern(Node::Kind::kNonNegative, Term(-1) - room);
}

Formula Algebra::Equal(const Term& a, const Term& b) {
  Term difference = a - b;
  if (Abandons(difference) || difference == 0) return Formula::True();
  const Range range = RangeOf(difference);
  if (range.low > 0 || range.high < 0 || difference.constant() % difference.Gcd() != 0) {
    return Formula::False();
  }
  difference = difference.DividedBy(difference.Gcd());
  if (difference.parts()[0].factor < 0) difference = difference * -1;
  // At the end of its range an equality is a bound, whose negation needs no case split.
  const Range normal = RangeOf(difference);
  if (normal.low == 0) return LessEqual(difference, 0);
  if (normal.high == 0) return LessEqual(0, difference);
  return Intern(Node::Kind::kZero, difference);
}

Formula Algebra::NonZero(const Term& a) {
  // A comparison that was made a number turns back into itself.
  if (a.parts().size() == 1) {
    const auto [var, factor] = a.parts()[0];
    const Variable& flag = variables_[var];
    const bool is_flag = flag.kind == Kind::kSelect && flag.a == 1 && flag.b == 0;
    if (is_flag && a.constant() == 0) return flag.condition;
    if (is_flag && a.constant() == -factor) return !flag.condition;
  }
  return !Equal(a, 0);
}

Formula Algebra::And(Formula a, Formula b) {
  if (a.IsFalse() || b.IsFalse() || a == !b) return Formula::False();
  if (a == Formula::True() || a == b) return b;
  if (b == Formula::True()) return a;
  const auto [entry, is_new] = conjunctions_.try_emplace({a, b}, nodes_.size());
  effort_.Spend(is_new ? kNodeSteps : 1);
  if (is_new) nodes_.push_back({.kind = Node::Kind::kAnd, .a = a, .b = b});
  return Formula::OfNode(entry->second);
}

std::pair<Term, bool> Algebra::Intern(Variable variable) {
  if (Abandons(variable.a) || Abandons(variable.b)) return {0, false};
  const auto [entry, is_new] = operations_.try_emplace(
      {variable.kind, variable.a, variable.b, variable.condition}, variables_.size());
  effort_.Spend(is_new ? kVariableSteps : 1);
  if (is_new) variables_.push_back(std::move(variable));
  return {Term::Of(entry->second), is_new};
}

Formula Algebra::Intern(Node::Kind kind, const Term& term) {
  if (Abandons(term)) return Formula::True();
  const auto [entry, is_new] = atoms_.try_emplace({kind, term}, nodes_.size());
  effort_.Spend(is_new ? kNodeSteps : 1);
  if (is_new) nodes_.push_back({.kind = kind, .term = term});
  return Formula::OfNode(entry->second);
}

bool Algebra::Abandons(const Term& term) {
  effort_.Spend(1 + term.parts().size());
  if (!term.overflowed()) return false;
  effort_.Abandon();
  return true;
}

}  // namespace sluice::check
