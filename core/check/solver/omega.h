// Solves linear constraints over the integers, by Pugh's Omega test.

#ifndef CORE_CHECK_SOLVER_OMEGA_H_
#define CORE_CHECK_SOLVER_OMEGA_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/check/effort.h"
#include "core/check/solver/term.h"

namespace sluice::check {

// A set of the caller's assumptions, one bit each.
using Reasons = uint64_t;

// term >= 0, or term == 0.
struct Constraint {
  Term term;
  bool equality = false;
  Reasons reasons = 0;
};

struct Answer {
  enum class Kind : uint8_t { kPossible, kImpossible, kUnknown };
  Kind kind = Kind::kUnknown;
  Reasons reasons = 0;  // If it is impossible, assumptions that suffice to make it so.

  bool possible() const { return kind == Kind::kPossible; }
  bool impossible() const { return kind == Kind::kImpossible; }
};

// A variable without an entry is 0.
using Model = absl::flat_hash_map<Var, int64_t>;

// If there is a solution, leaves one in `model`, with values near 0.
Answer SolveLinear(std::vector<Constraint> constraints, Model& model, Effort& effort);

}  // namespace sluice::check

#endif  // CORE_CHECK_SOLVER_OMEGA_H_
