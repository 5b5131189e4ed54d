// The values of a program's scalars, as terms over its parameters, the data it loads, and the
// numbers of its iterations.

#ifndef CORE_CHECK_PROOF_ENVIRONMENTS_H_
#define CORE_CHECK_PROOF_ENVIRONMENTS_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "core/check/proof/outline.h"
#include "core/check/proof/recurrence.h"
#include "core/check/solver/algebra.h"
#include "core/ir/ir.h"

namespace sluice::check {

// The scalars of one iteration of a loop, which need not run, or of the function's body.
struct Environment {
  Environment* parent = nullptr;
  const Op* loop = nullptr;
  Term iteration;  // From 0.
  absl::flat_hash_map<ValueId, Term> values;
  bool linked_to_previous = false;
  bool linked_to_results = false;
};

// A limit, itself included, on one of the values that a loop carries.
struct CarriedBound {
  int position = 0;
  bool is_upper = false;
  Term limit;

  Formula Holds(const Term& value, Algebra& algebra) const {
    return is_upper ? algebra.LessEqual(value, limit) : algebra.LessEqual(limit, value);
  }
};

class Environments {
 public:
  // Loops with a constant number of trips, up to `unrolled_trips`, are to be taken one trip at a
  // time.
  Environments(const Function& function, Outline& outline, Algebra& algebra,
               int64_t unrolled_trips);

  Environment* Root() { return &envs_.front(); }
  Environment* Iteration(Environment* parent, const Op& loop, const Term& iteration);
  // An environment whose iteration is a new variable.
  Environment* AnyIteration(Environment* parent, const Op& loop);

  Term Eval(const Expr& expr, Environment* env);
  Formula Holds(const Expr& expr, Environment* env) { return algebra_.NonZero(Eval(expr, env)); }
  Term Trips(Environment* parent, const Op& loop);
  // The trips of such a loop.
  std::optional<int64_t> UnrolledTrips(Environment* parent, const Op& loop);

  // The loop runs this iteration.
  Formula Runs(Environment* env);
  // The loop ends instead of running this iteration, given that it has come so far.
  Formula EndsAt(Environment* env);

  // The positions of the carried values that have neither a closed form nor a finite expansion.
  std::vector<int> Opaque(Environment* parent, const Op& loop);
  // What an arbitrary iteration yields when it receives these values.
  std::vector<Term> NextValues(Environment* parent, const Op& loop, std::span<const Term> carried);
  // Wherever `facts` holds, so do these in every iteration. It must come before the loop is
  // entered.
  void SetInvariants(Environment* parent, const Op& loop, Formula facts,
                     std::vector<CarriedBound> bounds);

 private:
  struct Invariants {
    Formula facts = Formula::True();
    std::vector<CarriedBound> bounds;
  };

  Term ValueOf(ValueId value, Environment* env);
  Term Compute(ValueId value, Environment* env);
  Term Combine(Expr::Kind kind, const Term& a, const Term& b);
  Term Carried(Environment* env, int position);
  // The first value in the first iteration, and otherwise what the one before yields.
  Term Received(Environment* env, int position);
  Formula IsShortOfBound(Environment* env);
  // Ties such a value to what it equals. The solver sees that only in questions about the value.
  void Link(const Term& value, Formula when, const Term& equal);
  const Recurrences& RecurrencesOf(Environment* parent, const Op& loop);

  const Function& function_;
  Outline& outline_;
  Algebra& algebra_;
  int64_t unrolled_trips_;
  std::deque<Environment> envs_;
  absl::flat_hash_map<std::tuple<Environment*, const Op*, Term>, Environment*> iterations_;
  absl::node_hash_map<std::pair<Environment*, const Op*>, Recurrences> recurrences_;
  absl::flat_hash_map<std::pair<Environment*, const Op*>, Invariants> invariants_;
  int depth_ = 0;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_ENVIRONMENTS_H_
