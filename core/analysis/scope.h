// What scalars stand for at one point of one run, in terms of parameters and unknowns.

#ifndef CORE_ANALYSIS_SCOPE_H_
#define CORE_ANALYSIS_SCOPE_H_

#include "absl/container/flat_hash_map.h"
#include "core/ir/ir.h"

namespace sluice {

class Scope {
 public:
  // Knows every `let` of the function. Other scalars stand for themselves.
  explicit Scope(const Function& function);
  // Starts as `outer`, and leaves that unchanged.
  explicit Scope(const Scope* outer) : outer_(outer), next_unknown_(outer->next_unknown_) {}

  Expr Resolve(const Expr& expr) const;
  // A scalar that nothing is known of. It is no value of the function.
  Expr Unknown() { return Expr::Value(next_unknown_++); }

  // `meaning` is resolved already. One that has grown too long becomes an unknown.
  void Bind(ValueId scalar, const Expr& meaning);
  // For one run of `op`: a `let` gets its value, and any other result an unknown.
  void BindResults(const Op& op);
  // For the loop's iteration number `iteration`, from 0; carried values become unknowns. Returns
  // the condition that the iteration runs.
  Expr BindIteration(const Op& loop, const Expr& iteration);

 private:
  const Scope* outer_ = nullptr;
  absl::flat_hash_map<ValueId, Expr> meanings_;
  ValueId next_unknown_ = ValueId{1} << 28;
};

}  // namespace sluice

#endif  // CORE_ANALYSIS_SCOPE_H_
