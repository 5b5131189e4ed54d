// The rules that the verifier cannot know without a target.

#ifndef CORE_PASS_VERIFY_FOR_TARGET_H_
#define CORE_PASS_VERIFY_FOR_TARGET_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {

// The target has the pools, the queues and the layouts that the module uses, and can run each op
// where it stands.
absl::Status VerifyForTarget(const Module& module, const Target& target);

}  // namespace sluice

#endif  // CORE_PASS_VERIFY_FOR_TARGET_H_
