// Joins small constants end to end, so that one copy can bring many of them to the fast pool.
//
//   %a = constant i8[256]             %constants = constant i8[512]
//   call @f(%x, %a)             =>    call @f(%x, %constants[0 +: 256])
//   %b = constant i8[256]             call @f(%x, %constants[256 +: 256])
//   call @f(%x, %b)

#ifndef PASSES_PLANNER_BUNDLE_H_
#define PASSES_PLANNER_BUNDLE_H_

#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::planner {

// The target streams.
void BundleSmallConstants(Module& module, const PassContext& context);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_BUNDLE_H_
