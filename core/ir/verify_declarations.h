// The verifier's checks of attributes and externs, which need no scope. Each returns what is wrong.

#ifndef CORE_IR_VERIFY_DECLARATIONS_H_
#define CORE_IR_VERIFY_DECLARATIONS_H_

#include <optional>
#include <string>
#include <string_view>

#include "core/ir/ir.h"

namespace sluice {

using Fault = std::optional<std::string>;

bool IsIdentifier(std::string_view text);
std::string TooManyParameters();
Fault AlignFault(int64_t align);
Fault SwizzleFault(int64_t swizzle);
Fault PoolNameFault(std::string_view name);
// With `open`, as on an op of a frontend's or a plugin's, any name will do.
Fault AttributesFault(const Module& module, const Attributes& attributes, bool open = false);
Fault ExternFault(const Module& module, const Extern& callee);
// The call's views are valid, and the callee has no fault.
Fault CallFault(const Function& function, const Op& call, const Extern& callee);

}  // namespace sluice

#endif  // CORE_IR_VERIFY_DECLARATIONS_H_
