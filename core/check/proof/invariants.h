#ifndef CORE_CHECK_PROOF_INVARIANTS_H_
#define CORE_CHECK_PROOF_INVARIANTS_H_

#include "core/check/proof/proof.h"

namespace sluice::check {

// Bounds the values that a loop carries by the run-time sizes around it, as in 0 <= %head <
// %length, and tells `proof.envs`. It guesses bounds, then drops those that the first values
// break or that an iteration can break, given the rest, until all that remain hold by induction.
// `facts` holds where the loop starts.
void FindInvariants(Proof& proof, const Op& loop, Environment* parent, Formula facts);

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_INVARIANTS_H_
