#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "gtest/gtest.h"
#include "tools/random_programs/reduce.h"
#include "tools/random_programs/trial.h"

namespace sluice::random_programs {
namespace {

TEST(RandomProgramsTest, PassTheCheckerAndKeepTheirMeaning) {
  Tally tally;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const absl::Status status = TrySeed(seed, /*mutate=*/false, tally);
    ASSERT_TRUE(status.ok()) << status.message();
  }
  EXPECT_GE(2 * tally.pipelined, tally.programs) << tally.ToString();
  EXPECT_GE(3 * tally.parallel, tally.programs) << tally.ToString();
  EXPECT_GT(tally.randomly_scheduled, 0);
  EXPECT_GE(2 * tally.proved, tally.programs) << tally.ToString();
}

// A deep schedule on a nest with run-time trip counts, whose copies split into very many cases.
TEST(RandomProgramsTest, WaitInsertionIsBounded) {
  Tally tally;
  EXPECT_EQ(TrySeed(125629, /*mutate=*/false, tally), absl::OkStatus());
}

// Nests with a wait whose count is 40, and with chains of `select` and `mod` in a subscript.
TEST(RandomProgramsTest, TheCheckerProvesIntricateNests) {
  Tally tally;
  for (const uint64_t seed : {38204, 219168}) {
    EXPECT_EQ(TrySeed(seed, /*mutate=*/false, tally), absl::OkStatus());
  }
}

TEST(RandomProgramsTest, TheCheckerRejectsEveryMutantWithAHazard) {
  Tally tally;
  for (uint64_t seed = 1000; seed < 1100; ++seed) {
    const absl::Status status = TrySeed(seed, /*mutate=*/true, tally);
    ASSERT_TRUE(status.ok()) << status.message();
  }
  int64_t unlike_source = 0;
  int64_t colliding = 0;
  for (const Tally::Mutants& mutants : tally.mutants) {
    EXPECT_GT(mutants.rejected, 0) << tally.ToString();
    unlike_source += mutants.unlike_source;
    colliding += mutants.colliding;
  }
  EXPECT_GT(colliding, 20) << tally.ToString();
  EXPECT_GT(unlike_source, 20) << tally.ToString();
}

TEST(ReduceTest, KeepsOnlyWhatTheFailureNeeds) {
  const auto module = ParseModule(R"(func @f(inout %a: i8[8]) {
                                       %x = alloc i8[8]
                                       fill 1 -> %a
                                       for %i = 0 to 8 {
                                         %v = load %a[%i]
                                         if %v {
                                           store %v -> %x[%i]
                                         }
                                       }
                                     })",
                                  "t.sir");
  ASSERT_TRUE(module.ok());
  const Module reduced = Reduce(*module, [](const Module& smaller) {
    bool stores = false;
    Walk(smaller.function.body, [&](const Op& op) { stores |= op.kind == OpKind::kStore; });
    return stores;
  });
  EXPECT_EQ(Print(reduced),
            "func @f(inout %a: i8[8]) {\n  %x = alloc i8[8]\n  store 0 -> %x[0]\n}\n");
}

}  // namespace
}  // namespace sluice::random_programs
