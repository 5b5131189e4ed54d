#include "core/ir/expr.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

using Kind = Expr::Kind;
using Values = std::array<int64_t, 2>;

// A random expression over values 0 and 1, and what it would give if nothing were folded.
std::pair<Expr, int64_t> RandomExpr(std::mt19937_64& random, const Values& values, int depth) {
  if (depth == 0) {
    const int64_t choice = random() % 12;
    if (choice < 6) return {Expr::Value(choice % 2), values[choice % 2]};
    return {choice - 8, choice - 8};
  }
  const auto [a, x] = RandomExpr(random, values, depth - 1);
  const auto [b, y] = RandomExpr(random, values, random() % depth);
  const auto [c, z] = RandomExpr(random, values, 0);
  const int64_t divisor = 1 + random() % 4;
  const std::pair<Expr, int64_t> choices[] = {{a + b, x + y},
                                              {a - b, x - y},
                                              {a * c, x * z},
                                              {a * divisor + b, x * divisor + y},
                                              {Div(a, divisor), DivideDown(x, divisor)},
                                              {CeilDiv(a, divisor), DivideUp(x, divisor)},
                                              {Mod(a, divisor), Modulo(x, divisor)},
                                              {Min(a, b), std::min(x, y)},
                                              {Max(a, b), std::max(x, y)},
                                              {Less(a, b), x < y},
                                              {LessEqual(a, b), x <= y},
                                              {Equal(a, b), x == y},
                                              {NotEqual(a, b), x != y},
                                              {And(a, b), x != 0 && y != 0},
                                              {Or(a, b), x != 0 || y != 0},
                                              {Select(a, b, c), x != 0 ? y : z}};
  return choices[random() % std::size(choices)];
}

TEST(ExprTest, FoldingSubstitutingAndPrintingKeepTheValue) {
  Module module = *ParseModule("func @f(%a: index, %b: index) {\nabort_if 0\n}", "t.sir");
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    std::mt19937_64 random(seed);
    const Values values = {static_cast<int64_t>(random() % 15) - 7,
                           static_cast<int64_t>(random() % 15) - 7};
    auto value_of = [&](ValueId id) { return values[id]; };
    const auto [expr, expected] = RandomExpr(random, values, 1 + seed % 4);
    const std::string text = Print(module.function, expr);
    ASSERT_EQ(Evaluate(expr, value_of), expected) << "seed " << seed << ": " << text;
    ASSERT_TRUE(Remap(expr, {{0, values[0]}, {1, values[1]}}).Is(expected)) << text;
    module.function.body.ops[0].scalars[0] = expr;
    const auto parsed = ParseModule(Print(module), "t.sir");
    ASSERT_TRUE(parsed.ok()) << text;
    ASSERT_EQ(parsed->function.body.ops[0].scalars[0], expr) << text;
  }
}

TEST(ExprTest, CollectsLinearTerms) {
  const Expr a = Expr::Value(0);
  const Expr b = Expr::Value(1);
  EXPECT_TRUE(((a + b) * 2 - (b * 2 + a) - a).Is(0));
  EXPECT_EQ(Mod(a * 6 + b + 7, 3), Mod(b + 1, 3));
  EXPECT_EQ(Min(a + 1, a + 3), a + 1);
}

TEST(ExprTest, OverflowIsNeverFolded) {
  const Expr sum = Expr(INT64_MAX) + 1;
  EXPECT_EQ(sum.kind(), Kind::kAdd);
  EXPECT_EQ(Evaluate(sum, [](ValueId) { return 0; }), std::nullopt);
  EXPECT_EQ(Evaluate(Expr::Value(0) * 4, [](ValueId) { return INT64_MIN / 2; }), std::nullopt);
}

TEST(ExprTest, TripCountsFollowTheStep) {
  for (const int64_t step : {-3, -1, 1, 3}) {
    for (int64_t upper = -8; upper <= 8; ++upper) {
      int64_t trips = 0;
      for (int64_t i = 1; step > 0 ? i < upper : i > upper; i += step) ++trips;
      EXPECT_TRUE(TripCount({.kind = OpKind::kFor, .scalars = {1, upper, step}}).Is(trips));
    }
  }
}

TEST(ExprTest, IdentitiesLeaveASumThatOverflowsAlone) {
  const Expr sum = Expr::Value(0) - INT64_MIN;
  EXPECT_EQ(0 + sum * 1, sum);
  EXPECT_EQ(1 * sum + 0 - 0, sum);
  EXPECT_NE(0 - sum, sum);
}

}  // namespace
}  // namespace sluice
