#include "core/ir/limits.h"

#include <algorithm>

namespace sluice {
namespace {

bool Fits(const Expr& expr, int64_t& nodes) {
  return ++nodes <= kMaxExprNodes &&
         std::ranges::all_of(expr.operands(), [&](const Expr& e) { return Fits(e, nodes); });
}

}  // namespace

bool IsWithinLimit(const Expr& expr) {
  int64_t nodes = 0;
  return Fits(expr, nodes);
}

}  // namespace sluice
