// Checks a program for every value of its parameters and data. It may reject a correct program.

#ifndef CORE_CHECK_PROOF_PROVE_H_
#define CORE_CHECK_PROOF_PROVE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/check/places.h"

namespace sluice::check {

absl::Status Prove(const Places& places, int64_t steps);

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_PROVE_H_
