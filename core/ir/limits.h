// Limits on programs, well above real use. Past one, the input is refused.

#ifndef CORE_IR_LIMITS_H_
#define CORE_IR_LIMITS_H_

#include <cstdint>

#include "core/ir/expr.h"

namespace sluice {

inline constexpr int64_t kMaxFileBytes = int64_t{1} << 30;
inline constexpr int64_t kMaxBufferBytes = int64_t{1} << 30;
inline constexpr int64_t kMaxPoolBytes = int64_t{1} << 48;
inline constexpr int64_t kMaxAlign = int64_t{1} << 20;
inline constexpr int64_t kMaxRank = 12;
inline constexpr int64_t kMaxOps = 1'000'000;
inline constexpr int64_t kMaxNesting = 64;
inline constexpr int64_t kMaxExprNodes = 2000;
inline constexpr int64_t kMaxParameters = 4096;  // Also an op's operands.
inline constexpr int64_t kMaxStages = 32;
inline constexpr int64_t kMaxQueues = 256;
inline constexpr int64_t kMaxThreads = 64;
inline constexpr int64_t kMaxBlockThreads = 1024;
inline constexpr int64_t kMaxCycles = int64_t{1} << 44;

// Whether the expression has at most kMaxExprNodes nodes. It looks at no more than that.
bool IsWithinLimit(const Expr& expr);

}  // namespace sluice

#endif  // CORE_IR_LIMITS_H_
