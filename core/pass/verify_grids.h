// What may stand inside and outside a grid, which the verifier cannot know without a target.

#ifndef CORE_PASS_VERIFY_GRIDS_H_
#define CORE_PASS_VERIFY_GRIDS_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {

// The target has a device, and every pool that the module names.
absl::Status VerifyGrids(const Module& module, const Target& target);

}  // namespace sluice

#endif  // CORE_PASS_VERIFY_GRIDS_H_
