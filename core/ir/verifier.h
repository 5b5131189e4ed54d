#ifndef CORE_IR_VERIFIER_H_
#define CORE_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"

namespace sluice {

// Checks structure, scopes, types, shapes and limits. It is safe on any Module, and the rest of
// Sluice may assume what it checks. What depends on run-time values is left to the checker.
// A program that is merely too large, as a correct pass can make it, is an absl::OutOfRangeError.
absl::Status Verify(const Module& module);

}  // namespace sluice

#endif  // CORE_IR_VERIFIER_H_
