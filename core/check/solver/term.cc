#include "core/check/solver/term.h"

#include <algorithm>
#include <numeric>

#include "core/ir/integers.h"

namespace sluice::check {
namespace {

// Beyond every sum or product of two bounds, yet safe to add to another.
constexpr __int128 kHuge = __int128{1} << 125;

__int128 Low(Range range) { return range.HasLow() ? range.low : -kHuge; }
__int128 High(Range range) { return range.HasHigh() ? range.high : kHuge; }

Range Between(__int128 low, __int128 high) {
  constexpr __int128 kEnd = Range::kUnbounded;
  return {static_cast<int64_t>(std::clamp(low, -kEnd, kEnd - 1)),
          static_cast<int64_t>(std::clamp(high, -kEnd + 1, kEnd))};
}

__int128 Times(__int128 a, __int128 b) {
  if (a == 0 || b == 0) return 0;
  if (a != kHuge && a != -kHuge && b != kHuge && b != -kHuge) return a * b;
  return (a > 0) == (b > 0) ? kHuge : -kHuge;
}

}  // namespace

Term Term::Of(Var var) {
  Term term;
  term.parts_.push_back({var, 1});
  return term;
}

int64_t Term::FactorOf(Var var) const {
  for (const Part& part : parts_) {
    if (part.var == var) return part.factor;
  }
  return 0;
}

int64_t Term::Gcd() const {
  int64_t gcd = 0;
  for (size_t i = 0; i < parts_.size() && gcd != 1; ++i) gcd = std::gcd(gcd, parts_[i].factor);
  return gcd;
}

std::optional<int64_t> Term::Evaluate(
    absl::FunctionRef<std::optional<int64_t>(Var)> value_of) const {
  if (overflowed_) return std::nullopt;
  __int128 sum = constant_;
  for (const Part& part : parts_) {
    const std::optional<int64_t> value = value_of(part.var);
    if (!value) return std::nullopt;
    sum += __int128{part.factor} * *value;
    if (sum < -INT64_MAX || sum > INT64_MAX) return std::nullopt;
  }
  return sum;
}

Term Term::Combine(int64_t a, const Term& x, int64_t b, const Term& y) {
  Term sum;
  sum.overflowed_ = x.overflowed_ || y.overflowed_ || a == INT64_MIN || b == INT64_MIN;
  if (sum.overflowed_) return sum;
  auto combine = [&](int64_t p, int64_t q) -> int64_t {
    const __int128 value = __int128{a} * p + __int128{b} * q;
    if (value >= -INT64_MAX && value <= INT64_MAX) return value;
    sum.overflowed_ = true;
    return 0;
  };
  sum.constant_ = combine(x.constant_, y.constant_);
  const Part* p = x.parts_.begin();
  const Part* q = y.parts_.begin();
  while (p != x.parts_.end() || q != y.parts_.end()) {
    const bool take_p = q == y.parts_.end() || (p != x.parts_.end() && p->var <= q->var);
    const bool take_q = p == x.parts_.end() || (q != y.parts_.end() && q->var <= p->var);
    const int64_t factor = combine(take_p ? p->factor : 0, take_q ? q->factor : 0);
    if (factor != 0) sum.parts_.push_back({take_p ? p->var : q->var, factor});
    p += take_p ? 1 : 0;
    q += take_q ? 1 : 0;
  }
  return sum;
}

Term Term::DividedBy(int64_t divisor) const {
  Term quotient = DivideDown(constant_, divisor);
  quotient.overflowed_ = overflowed_;
  for (const Part& part : parts_) {
    const int64_t factor = DivideDown(part.factor, divisor);
    if (factor != 0) quotient.parts_.push_back({part.var, factor});
  }
  return quotient;
}

Range Exactly(int64_t value) { return Between(value, value); }

Range Hull(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Range operator+(Range a, Range b) { return Between(Low(a) + Low(b), High(a) + High(b)); }

Range operator*(Range a, Range b) {
  const auto [low, high] = std::minmax({Times(Low(a), Low(b)), Times(Low(a), High(b)),
                                        Times(High(a), Low(b)), Times(High(a), High(b))});
  return Between(low, high);
}

}  // namespace sluice::check
