// Terms and formulas over the integers. Whatever is not linear becomes a variable with a
// definition.

#ifndef CORE_CHECK_SOLVER_ALGEBRA_H_
#define CORE_CHECK_SOLVER_ALGEBRA_H_

#include <cstdint>
#include <deque>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/check/effort.h"
#include "core/check/solver/term.h"

namespace sluice::check {

// A node of an Algebra, or its negation.
class Formula {
 public:
  static constexpr Formula True() { return Formula(0); }
  static constexpr Formula False() { return Formula(1); }
  static constexpr Formula OfNode(int32_t node) { return Formula(2 * node); }

  int32_t node() const { return code_ / 2; }
  bool negated() const { return code_ % 2 != 0; }
  bool IsFalse() const { return *this == False(); }
  Formula operator!() const { return Formula(code_ ^ 1); }

  auto operator<=>(const Formula&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, Formula formula) {
    return H::combine(std::move(state), formula.code_);
  }

 private:
  explicit constexpr Formula(int32_t code) : code_(code) {}
  int32_t code_;
};

// Equal expressions get the same variable or node, and what ranges alone decide is folded.
class Algebra {
 public:
  struct Variable {
    enum class Kind : uint8_t { kFree, kDiv, kMod, kMin, kSelect, kProduct };
    Kind kind = Kind::kFree;
    Term a, b;                            // The operands; a divisor is `b`.
    Formula condition = Formula::True();  // Of a kSelect.
    Range range;
    Formula definition = Formula::True();  // What holds of it, beside its range.
  };
  struct Node {
    enum class Kind : uint8_t { kTrue, kNonNegative, kZero, kAnd };
    Kind kind = Kind::kTrue;
    Term term;
    Formula a = Formula::True(), b = Formula::True();
  };

  explicit Algebra(Effort& effort) : effort_(effort), nodes_(1) {}

  // The range is not empty.
  Term Fresh(Range range = {});
  // Adds a fact about a variable, which must hold on every path.
  void Define(const Term& variable, Formula fact);
  Term Div(const Term& a, int64_t divisor);
  Term Mod(const Term& a, int64_t divisor);
  Term Min(const Term& a, const Term& b);
  Term Max(const Term& a, const Term& b) { return Min(a * -1, b * -1) * -1; }
  Term Select(Formula condition, const Term& then, const Term& otherwise);
  // Of a product of two variables, only its range is known, and how it compares with a few products
  // that share a factor.
  Term Product(const Term& a, const Term& b);
  Range RangeOf(const Term& term) const;

  Formula LessEqual(const Term& a, const Term& b);
  Formula Less(const Term& a, const Term& b) { return !LessEqual(b, a); }
  Formula Equal(const Term& a, const Term& b);
  Formula NonZero(const Term& a);
  Formula And(Formula a, Formula b);
  Formula Or(Formula a, Formula b) { return !And(!a, !b); }

  const Variable& operator[](Var var) const { return variables_[var]; }
  const Node& operator[](Formula formula) const { return nodes_[formula.node()]; }
  Effort& effort() { return effort_; }

 private:
  Term ProductOf(Var x, Var y);
  // The variable for an operation, and whether it is new and so still needs its definition.
  std::pair<Term, bool> Intern(Variable variable);
  Formula Intern(Node::Kind kind, const Term& term);
  // Abandons the effort if the term overflowed, and says so.
  bool Abandons(const Term& term);

  Effort& effort_;
  std::deque<Variable> variables_;
  std::deque<Node> nodes_;
  absl::flat_hash_map<std::tuple<Variable::Kind, Term, Term, Formula>, Var> operations_;
  absl::flat_hash_map<std::pair<Node::Kind, Term>, int32_t> atoms_;
  absl::flat_hash_map<std::pair<Formula, Formula>, int32_t> conjunctions_;
  // For a variable, some of its products, each after its other factor.
  absl::flat_hash_map<Var, std::vector<std::pair<Term, Term>>> multiples_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_SOLVER_ALGEBRA_H_
