// Lets the planner see the body of a time loop as nodes of the function, which run many times.
//
//   for %t = 0 to 100 {                  %w = constant i8[64, 64]
//     %w = constant i8[64, 64]           start of 100 trips, using %w and %h
//     %n = alloc i8[64]            <=>   %n = alloc i8[64]
//     call @f(%h, %w, %n)                call @f(%h, %w, %n)
//     copy %n -> %h                      copy %n -> %h
//   }                                    end, using %w and %h
//
// Both marks use every buffer that outlasts an iteration. So such a buffer lives through the whole
// loop, a resident constant is copied before it, and no group or slide takes either for its own.

#ifndef PASSES_PLANNER_TIME_LOOPS_H_
#define PASSES_PLANNER_TIME_LOOPS_H_

#include <vector>

#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::planner {

// A time loop has constant bounds and kernels to plan, and its author has not planned it: it has no
// schedule, no async copy, and no copy to or from the fast pool, and no buffer at a fixed place.
// The function is not valid IR until they are closed again.
void OpenTimeLoops(Module& module, const Target& target);
void CloseTimeLoops(Function& function);

bool IsLoopMark(const Op& op);

// How often each top-level op runs. A mark counts as outside its loop.
std::vector<double> RunsOf(const Function& function);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_TIME_LOOPS_H_
