#include "core/ir/expr.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/ir/integers.h"

namespace sluice {
namespace {

using Kind = Expr::Kind;

std::optional<int64_t> Apply(Kind kind, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (kind) {
    case Kind::kAdd:
      return __builtin_add_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Kind::kSub:
      return __builtin_sub_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Kind::kMul:
      return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Kind::kDiv:
      return b > 0 ? std::optional(DivideDown(a, b)) : std::nullopt;
    case Kind::kMod:
      return b > 0 ? std::optional(Modulo(a, b)) : std::nullopt;
    case Kind::kMin:
      return std::min(a, b);
    case Kind::kMax:
      return std::max(a, b);
    case Kind::kLess:
      return a < b;
    case Kind::kLessEqual:
      return a <= b;
    case Kind::kEqual:
      return a == b;
    case Kind::kNotEqual:
      return a != b;
    case Kind::kAnd:
      return a != 0 && b != 0;
    case Kind::kOr:
      return a != 0 || b != 0;
    default:
      return std::nullopt;
  }
}

bool IsLinearNode(const Expr& expr) {
  if (expr.kind() == Kind::kAdd || expr.kind() == Kind::kSub) return true;
  return expr.kind() == Kind::kMul &&
         (expr.operands()[0].IsConstant() || expr.operands()[1].IsConstant());
}

// Adds factor * expr to `sum`. False on overflow.
bool Accumulate(const Expr& expr, int64_t factor, LinearExpr& sum) {
  int64_t product = 0;
  if (expr.IsConstant()) {
    return !__builtin_mul_overflow(expr.constant(), factor, &product) &&
           !__builtin_add_overflow(sum.constant, product, &sum.constant);
  }
  if (!IsLinearNode(expr)) {
    for (LinearExpr::Term& term : sum.terms) {
      if (term.atom == expr) return !__builtin_add_overflow(term.factor, factor, &term.factor);
    }
    sum.terms.push_back({expr, factor});
    return true;
  }
  const Expr& a = expr.operands()[0];
  const Expr& b = expr.operands()[1];
  if (expr.kind() == Kind::kMul) {
    return !__builtin_mul_overflow((b.IsConstant() ? b : a).constant(), factor, &product) &&
           Accumulate(b.IsConstant() ? a : b, product, sum);
  }
  return !__builtin_mul_overflow(expr.kind() == Kind::kSub ? -1 : 1, factor, &product) &&
         Accumulate(a, factor, sum) && Accumulate(b, product, sum);
}

std::optional<int64_t> ConstantDifference(const Expr& a, const Expr& b) {
  LinearExpr sum;
  if (!Accumulate(a, 1, sum) || !Accumulate(b, -1, sum)) return std::nullopt;
  const bool constant = std::ranges::all_of(sum.terms, [](auto& term) { return term.factor == 0; });
  return constant ? std::optional(sum.constant) : std::nullopt;
}

// Takes the multiples of the divisor out of the dividend. Nothing if there are none.
std::optional<Expr> FoldDivision(Kind kind, const Expr& dividend, int64_t divisor) {
  const std::optional<LinearExpr> linear = LinearExpr::From(dividend);
  if (!linear) return std::nullopt;
  LinearExpr quotient;
  LinearExpr rest;
  for (const LinearExpr::Term& term : linear->terms) {
    if (term.factor % divisor == 0) {
      quotient.terms.push_back({term.atom, term.factor / divisor});
    } else {
      rest.terms.push_back(term);
    }
  }
  rest.constant = kind == Kind::kMod ? Modulo(linear->constant, divisor) : linear->constant;
  if (quotient.terms.empty() && rest.constant == linear->constant) return std::nullopt;
  const Expr divided = Expr::Make(kind, {rest.ToExpr(), divisor});
  return kind == Kind::kMod ? divided : quotient.ToExpr() + divided;
}

std::optional<Expr> FoldBound(Kind kind, const Expr& a, const Expr& b) {
  if (const std::optional<int64_t> difference = ConstantDifference(a, b)) {
    return (*difference <= 0) == (kind == Kind::kMin) ? a : b;
  }
  if (a.kind() == kind && b.IsConstant() && a.operands()[1].IsConstant()) {
    return Expr::Make(kind, {a.operands()[0], Expr::Make(kind, {a.operands()[1], b})});
  }
  return std::nullopt;
}

std::optional<Expr> FoldLogic(Kind kind, const Expr& a, const Expr& b) {
  if (!a.IsConstant() && !b.IsConstant()) return std::nullopt;
  const bool truth = (a.IsConstant() ? a : b).constant() != 0;
  if (truth == (kind == Kind::kOr)) return Expr(truth ? 1 : 0);
  const Expr& other = a.IsConstant() ? b : a;
  const bool boolean = other.kind() >= Kind::kLess && other.kind() <= Kind::kOr;
  return boolean ? other : NotEqual(other, 0);
}

std::optional<Expr> Fold(const Expr& expr) {
  const Kind kind = expr.kind();
  const Expr& a = expr.operands()[0];
  const Expr& b = expr.operands()[1];
  if (kind == Kind::kSelect) {
    const Expr& otherwise = expr.operands()[2];
    if (a.IsConstant()) return a.Is(0) ? otherwise : b;
    return b == otherwise ? std::optional(b) : std::nullopt;
  }
  if (a.IsConstant() && b.IsConstant()) return Apply(kind, a.constant(), b.constant());
  switch (kind) {
    case Kind::kAdd:
    case Kind::kSub:
    case Kind::kMul: {
      if (const std::optional<LinearExpr> linear = LinearExpr::From(expr)) return linear->ToExpr();
      // A sum that overflows stays as written, however often it is offset by 0 or scaled by 1.
      const int64_t identity = kind == Kind::kMul ? 1 : 0;
      if (b.Is(identity)) return a;
      return a.Is(identity) && kind != Kind::kSub ? std::optional(b) : std::nullopt;
    }
    case Kind::kDiv:
    case Kind::kMod:
      if (!b.IsConstant() || b.constant() <= 0) return std::nullopt;
      return FoldDivision(kind, a, b.constant());
    case Kind::kMin:
    case Kind::kMax:
      return FoldBound(kind, a, b);
    case Kind::kAnd:
    case Kind::kOr:
      return FoldLogic(kind, a, b);
    default: {
      const std::optional<int64_t> difference = ConstantDifference(a, b);
      return difference ? Apply(kind, *difference, 0) : std::nullopt;
    }
  }
}

bool CanNegate(int64_t a) { return a < 0 && a != std::numeric_limits<int64_t>::min(); }

}  // namespace

Expr::Expr(Kind kind, std::vector<Expr> operands)
    : kind_(kind), operands_(std::make_shared<const std::vector<Expr>>(std::move(operands))) {}

Expr Expr::Value(ValueId id) {
  Expr expr(id);
  expr.kind_ = Kind::kValue;
  return expr;
}

Expr Expr::Make(Kind kind, std::vector<Expr> operands) {
  Expr expr(kind, std::move(operands));
  return Fold(expr).value_or(expr);
}

std::span<const Expr> Expr::operands() const {
  return operands_ ? std::span<const Expr>(*operands_) : std::span<const Expr>();
}

bool Expr::operator==(const Expr& other) const {
  return kind_ == other.kind_ && number_ == other.number_ &&
         (operands_ == other.operands_ || *operands_ == *other.operands_);
}

Expr operator+(const Expr& a, const Expr& b) { return Expr::Make(Kind::kAdd, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return Expr::Make(Kind::kSub, {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return Expr::Make(Kind::kMul, {a, b}); }
Expr Div(const Expr& a, int64_t divisor) { return Expr::Make(Kind::kDiv, {a, divisor}); }
Expr CeilDiv(const Expr& a, int64_t divisor) { return Div(a + (divisor - 1), divisor); }
Expr Mod(const Expr& a, int64_t divisor) { return Expr::Make(Kind::kMod, {a, divisor}); }
Expr Min(const Expr& a, const Expr& b) { return Expr::Make(Kind::kMin, {a, b}); }
Expr Max(const Expr& a, const Expr& b) { return Expr::Make(Kind::kMax, {a, b}); }
Expr Less(const Expr& a, const Expr& b) { return Expr::Make(Kind::kLess, {a, b}); }
Expr LessEqual(const Expr& a, const Expr& b) { return Expr::Make(Kind::kLessEqual, {a, b}); }
Expr Equal(const Expr& a, const Expr& b) { return Expr::Make(Kind::kEqual, {a, b}); }
Expr NotEqual(const Expr& a, const Expr& b) { return Expr::Make(Kind::kNotEqual, {a, b}); }
Expr And(const Expr& a, const Expr& b) { return Expr::Make(Kind::kAnd, {a, b}); }
Expr Or(const Expr& a, const Expr& b) { return Expr::Make(Kind::kOr, {a, b}); }
Expr Select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  return Expr::Make(Kind::kSelect, {condition, then, otherwise});
}

std::optional<LinearExpr> LinearExpr::From(const Expr& expr) {
  LinearExpr sum;
  if (!Accumulate(expr, 1, sum)) return std::nullopt;
  std::erase_if(sum.terms, [](const Term& term) { return term.factor == 0; });
  return sum;
}

Expr LinearExpr::ToExpr() const {
  // "4 - a" reads better than "-a + 4".
  const bool constant_first = constant > 0 && !terms.empty() && terms[0].factor < 0;
  std::optional<Expr> sum;
  if (constant_first) sum = constant;
  for (const Term& term : terms) {
    if (term.factor == 0) continue;
    const bool subtract = sum && CanNegate(term.factor);
    const int64_t factor = subtract ? -term.factor : term.factor;
    const Expr product = factor == 1 ? term.atom : Expr(Kind::kMul, {term.atom, factor});
    sum = sum ? Expr(subtract ? Kind::kSub : Kind::kAdd, {*sum, product}) : product;
  }
  if (!sum) return constant;
  if (constant_first || constant == 0) return *sum;
  return CanNegate(constant) ? Expr(Kind::kSub, {*sum, -constant})
                             : Expr(Kind::kAdd, {*sum, constant});
}

std::optional<int64_t> Evaluate(const Expr& expr, absl::FunctionRef<int64_t(ValueId)> value_of) {
  if (expr.IsConstant()) return expr.constant();
  if (expr.kind() == Kind::kValue) return value_of(expr.value());
  const std::span<const Expr> operands = expr.operands();
  const std::optional<int64_t> a = Evaluate(operands[0], value_of);
  if (!a) return std::nullopt;
  if (expr.kind() == Kind::kSelect) return Evaluate(operands[*a != 0 ? 1 : 2], value_of);
  const std::optional<int64_t> b = Evaluate(operands[1], value_of);
  return b ? Apply(expr.kind(), *a, *b) : std::nullopt;
}

Expr Substitute(const Expr& expr, absl::FunctionRef<std::optional<Expr>(ValueId)> replacement) {
  if (expr.IsConstant()) return expr;
  if (expr.kind() == Kind::kValue) return replacement(expr.value()).value_or(expr);
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(Substitute(operand, replacement));
  if (std::ranges::equal(operands, expr.operands())) return expr;
  return Expr::Make(expr.kind(), std::move(operands));
}

void ForEachValue(const Expr& expr, absl::FunctionRef<void(ValueId)> visit) {
  if (expr.kind() == Kind::kValue) visit(expr.value());
  for (const Expr& operand : expr.operands()) ForEachValue(operand, visit);
}

}  // namespace sluice
