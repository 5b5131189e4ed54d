// Integer expressions over scalar values. They stand inline in subscripts, bounds and arguments, so
// address arithmetic needs no ops of its own and no place in a schedule.

#ifndef CORE_IR_EXPR_H_
#define CORE_IR_EXPR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

namespace sluice {

// An index into Function::values.
using ValueId = int32_t;

// Immutable and cheap to copy. Building one folds constants and collects linear terms.
class Expr {
 public:
  enum class Kind : uint8_t {
    kConstant,
    kValue,
    kAdd,
    kSub,
    kMul,
    kDiv,  // Rounds down. The divisor is a positive constant.
    kMod,  // Never negative. The divisor is a positive constant.
    kMin,
    kMax,
    kLess,  // Comparisons and logic give 0 or 1; any operand but 0 is true.
    kLessEqual,
    kEqual,
    kNotEqual,
    kAnd,
    kOr,
    kSelect,  // Condition, then, else.
  };

  Expr(int64_t constant = 0) : number_(constant) {}  // NOLINT(google-explicit-constructor)
  static Expr Value(ValueId id);
  // `kind` is neither kConstant nor kValue. kSelect takes three operands, the others two.
  static Expr Make(Kind kind, std::vector<Expr> operands);

  Kind kind() const { return kind_; }
  bool IsConstant() const { return kind_ == Kind::kConstant; }
  bool Is(int64_t constant) const { return IsConstant() && number_ == constant; }
  int64_t constant() const { return number_; }
  ValueId value() const { return static_cast<ValueId>(number_); }
  std::span<const Expr> operands() const;

  // Same tree. `(a - b).Is(0)` also sees through the order of terms.
  bool operator==(const Expr& other) const;

 private:
  friend struct LinearExpr;
  Expr(Kind kind, std::vector<Expr> operands);

  Kind kind_ = Kind::kConstant;
  int64_t number_ = 0;
  std::shared_ptr<const std::vector<Expr>> operands_;
};

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr Div(const Expr& a, int64_t divisor);
Expr CeilDiv(const Expr& a, int64_t divisor);
Expr Mod(const Expr& a, int64_t divisor);
Expr Min(const Expr& a, const Expr& b);
Expr Max(const Expr& a, const Expr& b);
Expr Less(const Expr& a, const Expr& b);
Expr LessEqual(const Expr& a, const Expr& b);
Expr Equal(const Expr& a, const Expr& b);
Expr NotEqual(const Expr& a, const Expr& b);
Expr And(const Expr& a, const Expr& b);
Expr Or(const Expr& a, const Expr& b);
Expr Select(const Expr& condition, const Expr& then, const Expr& otherwise);

// constant + the sum of factor * atom, where an atom is a value or an expression that is not
// linear.
struct LinearExpr {
  struct Term {
    Expr atom;
    int64_t factor = 0;
  };
  std::vector<Term> terms;
  int64_t constant = 0;

  // Nothing if a factor or the constant overflows.
  static std::optional<LinearExpr> From(const Expr& expr);
  Expr ToExpr() const;
};

// Nothing on overflow or a divisor that is not positive.
std::optional<int64_t> Evaluate(const Expr& expr, absl::FunctionRef<int64_t(ValueId)> value_of);

// Replaces each value for which `replacement` gives something, and folds the result.
Expr Substitute(const Expr& expr, absl::FunctionRef<std::optional<Expr>(ValueId)> replacement);

void ForEachValue(const Expr& expr, absl::FunctionRef<void(ValueId)> visit);

}  // namespace sluice

#endif  // CORE_IR_EXPR_H_
