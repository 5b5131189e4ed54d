// Integer division that rounds the same way on both sides of zero. Divisors are positive.

#ifndef CORE_IR_INTEGERS_H_
#define CORE_IR_INTEGERS_H_

#include <cstdint>

namespace sluice {

constexpr int64_t DivideDown(int64_t a, int64_t divisor) {
  return a / divisor - (a % divisor < 0 ? 1 : 0);
}
constexpr int64_t DivideUp(int64_t a, int64_t divisor) {
  return a / divisor + (a % divisor > 0 ? 1 : 0);
}
constexpr int64_t Modulo(int64_t a, int64_t divisor) {
  return a % divisor + (a % divisor < 0 ? divisor : 0);
}
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return DivideUp(a, multiple) * multiple; }
constexpr bool IsPowerOfTwo(int64_t a) { return a > 0 && (a & (a - 1)) == 0; }

}  // namespace sluice

#endif  // CORE_IR_INTEGERS_H_
