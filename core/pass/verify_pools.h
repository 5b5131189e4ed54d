#ifndef CORE_PASS_VERIFY_POOLS_H_
#define CORE_PASS_VERIFY_POOLS_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice {

// Whether the target has every pool that the program's buffers name.
absl::Status VerifyPools(const Module& module, const Target& target);

}  // namespace sluice

#endif  // CORE_PASS_VERIFY_POOLS_H_
