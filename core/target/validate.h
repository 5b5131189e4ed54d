#ifndef CORE_TARGET_VALIDATE_H_
#define CORE_TARGET_VALIDATE_H_

#include "absl/status/status.h"
#include "core/target/machine_text.h"

namespace sluice {

// Checks a complete description for all that passes take for granted of a Target.
absl::Status ValidateMachine(const LocatedMachine& located);

}  // namespace sluice

#endif  // CORE_TARGET_VALIDATE_H_
