// Linear forms over integer variables, and intervals.

#ifndef CORE_CHECK_SOLVER_TERM_H_
#define CORE_CHECK_SOLVER_TERM_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"

namespace sluice::check {

using Var = int32_t;

// constant + the sum of factor * variable. Arithmetic that overflows marks its result, and all that
// is computed from it.
class Term {
 public:
  struct Part {
    Var var;
    int64_t factor;

    auto operator<=>(const Part&) const = default;
  };

  Term(int64_t constant = 0)  // NOLINT(google-explicit-constructor)
      : constant_(constant), overflowed_(constant == INT64_MIN) {}
  static Term Of(Var var);

  std::span<const Part> parts() const { return parts_; }  // By rising variable; no factor is 0.
  int64_t constant() const { return constant_; }
  bool overflowed() const { return overflowed_; }
  bool IsConstant() const { return parts_.empty() && !overflowed_; }
  int64_t FactorOf(Var var) const;
  // Of the factors; 0 if there are none.
  int64_t Gcd() const;
  // Nothing on overflow, or if a variable has no value.
  std::optional<int64_t> Evaluate(absl::FunctionRef<std::optional<int64_t>(Var)> value_of) const;

  // a * x + b * y
  static Term Combine(int64_t a, const Term& x, int64_t b, const Term& y);
  // With each factor and the constant divided, rounding down.
  Term DividedBy(int64_t divisor) const;

  bool operator==(const Term&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Term& term) {
    for (const Part& part : term.parts_)
      state = H::combine(std::move(state), part.var, part.factor);
    return H::combine(std::move(state), term.constant_, term.parts_.size());
  }

 private:
  absl::InlinedVector<Part, 4> parts_;
  int64_t constant_ = 0;
  bool overflowed_ = false;
};

inline Term operator+(const Term& a, const Term& b) { return Term::Combine(1, a, 1, b); }
inline Term operator-(const Term& a, const Term& b) { return Term::Combine(1, a, -1, b); }
inline Term operator*(const Term& a, int64_t factor) { return Term::Combine(factor, a, 0, 0); }

// Both ends are included. An end of -kUnbounded or kUnbounded is no bound.
struct Range {
  static constexpr int64_t kUnbounded = int64_t{1} << 62;

  int64_t low = -kUnbounded;
  int64_t high = kUnbounded;

  bool HasLow() const { return low > -kUnbounded; }
  bool HasHigh() const { return high < kUnbounded; }
  bool operator==(const Range&) const = default;
};

Range Exactly(int64_t value);
Range Hull(Range a, Range b);
Range operator+(Range a, Range b);
Range operator*(Range a, Range b);

}  // namespace sluice::check

#endif  // CORE_CHECK_SOLVER_TERM_H_
