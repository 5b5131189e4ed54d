// Which ops of a loop's body must run before which, within an iteration and across iterations.

#ifndef CORE_ANALYSIS_DEPENDENCES_H_
#define CORE_ANALYSIS_DEPENDENCES_H_

#include <cstdint>
#include <set>
#include <vector>

#include "core/analysis/buffers.h"
#include "core/analysis/scope.h"
#include "core/ir/ir.h"

namespace sluice {

// Op `from` of any iteration must run before op `to`, `distance` iterations on.
struct Dependence {
  enum class Kind : uint8_t {
    kScalar,
    kReadAfterWrite,
    kWriteAfterRead,
    kWriteAfterWrite,
    kAbort,  // One is an `abort_if`, which decides whether the other happens.
  };
  int32_t from = 0;
  int32_t to = 0;
  int32_t distance = 0;
  ValueId value = -1;  // The scalar or the buffer.
  Kind kind = Kind::kScalar;
};

// What is known of a function around its loops.
struct Surroundings {
  explicit Surroundings(const Function& function)
      : function(function), scope(function), buffers(function) {}

  const Function& function;
  Scope scope;
  Buffers buffers;
};

// The dependences that a pipeline of up to `stages` stages could break; some that others imply are
// left out. Each iteration has its own `locals`. `alloc`, `constant` and `free` have none. A user
// of a `let` also depends directly on the ops that the `let` is computed from.
std::vector<Dependence> DependencesOf(const Op& loop, const std::set<ValueId>& locals,
                                      int64_t stages, const Surroundings& surroundings);

}  // namespace sluice

#endif  // CORE_ANALYSIS_DEPENDENCES_H_
