// Decides whether a formula can hold. It solves the linear part, and splits on a disjunction only
// when the solution found so far breaks it.

#ifndef CORE_CHECK_SOLVER_SOLVER_H_
#define CORE_CHECK_SOLVER_SOLVER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/check/effort.h"
#include "core/check/solver/algebra.h"
#include "core/check/solver/omega.h"

namespace sluice::check {

class Solver {
 public:
  explicit Solver(Algebra& algebra) : algebra_(algebra) {}

  // It takes at most `steps` of the algebra's effort.
  Answer Solve(Formula formula, int64_t steps = INT64_MAX);
  // In the solution that Solve has just found. Nothing if that leaves it open.
  std::optional<int64_t> ValueOf(const Term& term) { return ValueOf(term, 0); }
  std::optional<bool> Holds(Formula formula) { return Holds(formula, 0); }
  // Whether the solution rests on this variable's value.
  bool Involves(Var var) const { return active_.contains(var); }

 private:
  struct Disjunction {
    Formula formula;
    Reasons reasons;
  };

  // Adds `formula` to what is assumed, searches, and takes it back unless there is a solution.
  Answer Assume(Formula formula, Reasons reasons, int level);
  Answer Search(int level);
  // False if that contradicts what is assumed; `reasons` then says why.
  bool Add(Formula formula, Reasons& reasons);
  void Activate(const Term& term, std::vector<Disjunction>& pending);

  std::optional<int64_t> ValueOf(const Term& term, int depth);
  std::optional<int64_t> ValueOf(Var var, int depth);
  std::optional<bool> Holds(Formula formula, int depth);

  Algebra& algebra_;
  Effort effort_{0};
  absl::flat_hash_set<Formula> impossible_;

  std::vector<Constraint> constraints_;
  std::vector<Disjunction> disjunctions_;
  std::vector<Formula> deferred_;  // Definitions that are assumed only when all else holds.
  absl::flat_hash_map<Formula, Reasons> assumed_;
  absl::flat_hash_set<Var> active_;  // Variables whose ranges and definitions are assumed.
  std::vector<Formula> assumed_order_;
  std::vector<Var> active_order_;

  Model model_;
  absl::flat_hash_map<Var, std::optional<int64_t>> values_;
  absl::flat_hash_map<int32_t, std::optional<bool>> truths_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_SOLVER_SOLVER_H_
