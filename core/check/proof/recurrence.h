// What is known, in any iteration, of the values that a loop carries.

#ifndef CORE_CHECK_PROOF_RECURRENCE_H_
#define CORE_CHECK_PROOF_RECURRENCE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/check/solver/algebra.h"

namespace sluice::check {

class Recurrences {
 public:
  // Gives what an arbitrary iteration yields when it receives these values.
  using Transfer = absl::FunctionRef<std::vector<Term>(std::span<const Term>)>;

  Recurrences(std::vector<Term> first, Transfer transfer, Algebra& algebra);

  bool HasClosedForm(int position) const;
  // Without a closed form this is a new variable, within the bounds that hold by induction.
  Term At(int position, const Term& iteration, Algebra& algebra) const;

 private:
  struct Recurrence {
    Term first;
    Range range;
    Range increment;
    int64_t modulus = 0;      // If it is not 0, the sum is taken modulo this.
    std::vector<Term> cycle;  // The values that it repeats, if it does.
  };

  void FindForms(Transfer transfer, Algebra& algebra);
  void FindCycles(Transfer transfer, Algebra& algebra);
  void FindRanges(Transfer transfer, Algebra& algebra);

  std::vector<Recurrence> values_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_RECURRENCE_H_
