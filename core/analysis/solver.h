// Decides whether integer conditions can hold together, by Fourier-Motzkin elimination.

#ifndef CORE_ANALYSIS_SOLVER_H_
#define CORE_ANALYSIS_SOLVER_H_

#include <span>

#include "core/ir/expr.h"

namespace sluice {

// False only if no integers make all of `conditions` true. It understands `<`, `<=`, `==` and `&&`
// over sums, multiples, `/`, `mod`, `min` and `max`; anything else may have any value. Its work is
// bounded, and it answers true when it gives up. It adds the constraints that it handled to `work`.
bool MayAllHold(std::span<const Expr> conditions, int64_t& work);

}  // namespace sluice

#endif  // CORE_ANALYSIS_SOLVER_H_
