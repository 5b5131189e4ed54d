#ifndef TOOLS_RANDOM_PROGRAMS_REDUCE_H_
#define TOOLS_RANDOM_PROGRAMS_REDUCE_H_

#include "absl/functional/function_ref.h"
#include "core/ir/ir.h"

namespace sluice::random_programs {

// Deletes ops, unwraps branches and drops schedules for as long as the module verifies and `fails`.
Module Reduce(Module module, absl::FunctionRef<bool(const Module&)> fails);

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_REDUCE_H_
