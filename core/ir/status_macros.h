#ifndef CORE_IR_STATUS_MACROS_H_
#define CORE_IR_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define SLUICE_RETURN_IF_ERROR(expression)                                \
  do {                                                                    \
    if (absl::Status sluice_status = (expression); !sluice_status.ok()) { \
      return sluice_status;                                               \
    }                                                                     \
  } while (false)

#define SLUICE_ASSIGN_OR_RETURN(target, expression) \
  SLUICE_ASSIGN_THROUGH(SLUICE_JOIN(sluice_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SLUICE_ASSIGN_THROUGH(result, target, expression) \
  auto result = (expression);                             \
  if (!result.ok()) return result.status();               \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define SLUICE_JOIN(a, b) SLUICE_JOIN_EXPANDED(a, b)
#define SLUICE_JOIN_EXPANDED(a, b) a##b

#endif  // CORE_IR_STATUS_MACROS_H_
