#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/analysis/dependences.h"
#include "core/analysis/solver.h"
#include "core/ir/ir.h"
#include "core/ir/parser.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

const Expr kX = Expr::Value(0);
const Expr kY = Expr::Value(1);

bool MayHold(const std::vector<Expr>& conditions) {
  int64_t work = 0;
  return MayAllHold(conditions, work);
}

TEST(Solver, RefutesWhatSlotsAndRaggedTilesNeed) {
  EXPECT_FALSE(MayHold({Equal(Mod(kX, 3), Mod(kX + 2, 3))}));
  EXPECT_FALSE(MayHold({Equal(kX * 2, kY * 2 + 1)}));
  EXPECT_FALSE(MayHold({Equal(Max(kX, 0), 0), Equal(Mod(Max(kX, 0) * 5 + 1, 2), 0)}));
  EXPECT_FALSE(MayHold({Less(kX * 4 + 4, kX * 4 + Min(4, kY - kX * 4))}));
  EXPECT_FALSE(MayHold({Less(kX, Min(kX, kY) + 1), Less(kY, kX)}));
}

TEST(Solver, GivesUpRatherThanOverflow) {
  const int64_t huge = int64_t{1} << 61;
  EXPECT_TRUE(MayHold({LessEqual(kX * huge, kY * (huge - 1)), LessEqual(kY * 7, kX * huge)}));
}

Expr RandomExpr(std::mt19937& random, int depth) {
  if (depth == 0) return random() % 3 == 0 ? Expr(random() % 7) - 3 : random() % 2 ? kX : kY;
  const Expr a = RandomExpr(random, depth - 1);
  const Expr b = RandomExpr(random, random() % depth);
  const int64_t small = 2 + random() % 3;
  const std::vector<Expr> forms = {a + b,     a - b,         a * small,
                                   a * b,     Div(a, small), Mod(a, small),
                                   Min(a, b), Max(a, b),     Select(Less(a, b), a, 1)};
  return forms[random() % forms.size()];
}

TEST(Solver, NeverRefutesWhatHoldsSomewhere) {
  for (int seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const std::vector<int64_t> point = {static_cast<int64_t>(random() % 21) - 10,
                                        static_cast<int64_t>(random() % 21) - 10};
    std::vector<Expr> conditions;
    for (int i = 0; i < 3; ++i) {
      const Expr expr = RandomExpr(random, 3);
      const int64_t value = *Evaluate(expr, [&](ValueId id) { return point[id]; });
      conditions.push_back(i == 0 ? Less(expr, value + 1) : Equal(expr, value));
    }
    ASSERT_TRUE(MayHold(conditions)) << "seed " << seed;
  }
}

// The distances below 4 at which the body's second op must come before its first.
std::set<int> DistancesBack(const std::string& first, const std::string& second) {
  const absl::StatusOr<Module> module = ParseModule(
      "func @f(%n: index, %d: index, inout %a: i8[999, 8] ddr) {\nfor %i = 0 to %n {\n" + first +
          "\n" + second + "\n}\n}\n",
      "test.sir");
  EXPECT_TRUE(module.ok()) << module.status();
  std::set<int> distances;
  for (const Dependence& dependence :
       DependencesOf(module->function.body.ops[0], {}, 4, Surroundings(module->function))) {
    if (dependence.from == 1) distances.insert(dependence.distance);
  }
  return distances;
}

TEST(Dependences, AreFoundAtTheDistancesWhereViewsMeet) {
  using Set = std::set<int>;
  const std::string load = "%v = load %a[%i, 0]";
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i]"), Set{});
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i + 2]"), Set{2});
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i +: 3]"), (Set{1, 2}));
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i + 1 +: 2 by 2]"), (Set{1, 3}));
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i + 1, 1 +: 7]"), Set{});
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i + %d]"), (Set{1, 2, 3}));
  EXPECT_EQ(DistancesBack(load, "fill 0 -> %a[%i + %n]"), Set{});
  EXPECT_EQ(DistancesBack(load, "fill 0 -> (%a as i32[1998])[%i * 2 + 4]"), Set{2});
  EXPECT_EQ(DistancesBack(load, "for %j = 0 to 2 {\nfill 0 -> %a[%i + %j]\n}"), Set{1});
}

}  // namespace
}  // namespace sluice
