// Constructors for ops. They set the modes of their views.

#ifndef CORE_IR_BUILD_H_
#define CORE_IR_BUILD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/ir.h"

namespace sluice {

Op MakeLet(ValueId result, Expr value, Location location);
Op MakeLoad(ValueId result, View element, Location location);
Op MakeStore(Expr value, View element, Location location);
Op MakeFill(Expr value, View view, Location location);
Op MakeAlloc(ValueId buffer, Location location);
Op MakeFree(const Function& function, ValueId buffer, Location location);
Op MakeConstant(ValueId buffer, int64_t blob, Location location);
Op MakeCopy(View source, View destination, Location location);
Op MakeCopyAsync(int64_t queue, View source, View destination, Location location);
Op MakeCommit(int64_t queue, Location location);
Op MakeWait(int64_t queue, int64_t in_flight, Location location);
Op MakeCall(const Extern& callee, std::vector<View> views, std::vector<Expr> scalars,
            Location location);
Op MakeFor(ValueId index, Expr lower, Expr upper, int64_t step, std::vector<Op> body,
           Location location);
Op MakeParallel(ValueId index, Expr count, std::vector<Op> body, Location location);
Op MakeIf(Expr condition, std::vector<Op> then, std::vector<Op> otherwise, Location location);
Op MakeAbortIf(Expr status, Location location);

}  // namespace sluice

#endif  // CORE_IR_BUILD_H_
