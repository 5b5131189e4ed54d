// What the parts of a proof share. Each part takes one arbitrary execution of one op, and asks the
// solver whether anything can go wrong with it.

#ifndef CORE_CHECK_PROOF_PROOF_H_
#define CORE_CHECK_PROOF_PROOF_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/check/places.h"
#include "core/check/proof/environments.h"
#include "core/check/proof/geometry.h"
#include "core/check/proof/outline.h"
#include "core/check/solver/algebra.h"
#include "core/check/solver/solver.h"

namespace sluice::check {

struct Proof {
  Proof(const Places& places, int64_t steps, int64_t unrolled_trips);

  // A question that the solver cannot answer abandons the effort.
  bool Possible(Formula a, Formula b = Formula::True());
  // For shortcuts, where no answer does no harm.
  bool RuledOut(Formula formula, int64_t steps = 300'000);
  // Marks a condition that is seldom needed and costly to reason about. Each question is first
  // asked with all such conditions taken as true, so none may be negated.
  Formula Detail(Formula condition);
  // In the example behind the last Possible.
  int64_t Example(const Term& term) { return solver.ValueOf(term).value_or(0); }
  Site ExampleSite(const Op* op, const View* view, Environment* env, bool with_parameters = true);

  const Places& places;
  const Function& function;
  Findings findings;
  Effort effort;
  Algebra algebra;
  Solver solver;
  Outline outline;
  Environments envs;
  Geometry geometry;

 private:
  Answer Ask(Formula formula, int64_t steps);

  Formula ignore_details_ = Formula::False();
};

// An arbitrary execution of an op: the way down to it from the function's body, and what holds
// there.
struct Execution {
  struct Level {
    const Region* region;
    size_t index;
    Environment* env;

    const Op& op() const { return region->ops[index]; }
  };
  std::vector<Level> levels;
  Formula facts = Formula::True();

  // Null at the function's return.
  const Op* op() const {
    const Level& level = levels.back();
    return level.index < level.region->ops.size() ? &level.op() : nullptr;
  }
  Environment* env() const { return levels.back().env; }
};

// An arbitrary execution of an op's view, within an iteration of a parallel loop.
struct ViewAccess {
  const Op* op;
  const View* view;
  Environment* env;
  Formula facts;
  Term iteration;
};

// Bounds, alignment, slack and overlap of the op's own views.
absl::Status ProveOperands(Proof& proof, const Execution& execution);
// Nothing disturbs an async copy before a wait retires it. In a block, nothing disturbs that copy,
// or any other op, before the barrier after that.
absl::Status ProveNoRace(Proof& proof, const Execution& execution);
// No access of `earlier` collides with one of `later` that is in a later iteration of the loop.
absl::Status ProveIndependent(Proof& proof, const Op& loop, std::span<const ViewAccess> earlier,
                              std::span<const ViewAccess> later);
// Every byte of the view was last written through its own buffer.
absl::Status ProveWritten(Proof& proof, const Execution& read, const View& view);

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_PROOF_H_
