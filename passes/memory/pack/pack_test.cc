#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "passes/memory/pack/algorithms.h"
#include "passes/memory/pack/csv.h"
#include "passes/memory/pack/search.h"
#include "passes/memory/pack/sections.h"
#include "passes/memory/pack/small_problems.h"
#include "passes/memory/pack/solve.h"
#include "passes/memory/pack/validate.h"

namespace sluice::pack {
namespace {

constexpr int64_t kSteps = 1'000'000'000;

Packing Pack(const Problem& problem, Goal goal = {.steps = kSteps}) {
  const absl::StatusOr<Packing> packing = Solve(problem, "search", Minimize, goal);
  EXPECT_TRUE(packing.ok()) << packing.status();
  return packing.value_or(Packing{});
}

std::string Shown(const Problem& problem) {
  return WriteCsv(problem, std::vector<int64_t>(problem.size()));
}

TEST(Minimize, EqualsBruteForceAndProvesIt) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    const Problem problem = SmallProblem(seed);
    const int64_t least = BruteForceHeight(problem);
    const Packing packing = Pack(problem);
    ASSERT_EQ(packing.height, least) << "seed " << seed << "\n" << Shown(problem);
    ASSERT_EQ(packing.lower_bound, least) << "seed " << seed;
    ASSERT_EQ(Pack(problem, {least, least, kSteps}).height, least) << "seed " << seed;
    ASSERT_EQ(Pack(problem, {least - 1, least - 1, kSteps}).lower_bound, least) << "seed " << seed;
  }
}

// First fit solves most small problems, so the test above says little about the search.
TEST(Search, AloneEqualsBruteForce) {
  int compared = 0;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    const Problem problem = SmallProblem(seed);
    const Sections sections(problem);
    Search search(sections);
    if (!search.exact()) continue;
    ++compared;
    const int64_t least = BruteForceHeight(problem);
    int64_t steps = kSteps;
    ASSERT_EQ(search.Fit(least - 1, steps), Search::Verdict::kCannotFit) << "seed " << seed;
    ASSERT_EQ(search.Fit(least, steps), Search::Verdict::kFits) << "seed " << seed;
    ASSERT_TRUE(Validate(problem, search.Offsets()).ok()) << "seed " << seed;
    ASSERT_EQ(Height(problem, search.Offsets()), least) << "seed " << seed;
  }
  EXPECT_GT(compared, 2000);
}

TEST(Minimize, PutsACutUpRectangleBackTogether) {
  int missed_by_first_fit = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Problem problem = CutUpRectangle(seed, 4096, 80);
    EXPECT_EQ(Pack(problem).height, 4096) << "seed " << seed;
    missed_by_first_fit += Height(problem, GreedyBySize(problem, {}).offsets) > 4096 ? 1 : 0;
  }
  EXPECT_GT(missed_by_first_fit, 15);
}

TEST(Minimize, WithoutStepsStillPacksAndClaimsNoProof) {
  const Packing packing = Pack(CutUpRectangle(1, 4096, 80), {4096, 4096, 0});
  EXPECT_GT(packing.height, 4096);
  EXPECT_EQ(packing.lower_bound, 4096);
}

TEST(Algorithms, AllGiveValidPackings) {
  for (const NamedAlgorithm& algorithm : kAlgorithms) {
    for (uint64_t seed = 0; seed < 300; ++seed) {
      const auto packing =
          Solve(SmallProblem(seed), algorithm.name, algorithm.run, {.steps = 20000});
      ASSERT_TRUE(packing.ok()) << "seed " << seed << ": " << packing.status();
    }
  }
}

TEST(HillClimb, ImprovesOnFirstFit) {
  const Problem problem = CutUpRectangle(1, 4096, 80);
  EXPECT_LT(Height(problem, HillClimb(problem, {.steps = 10'000'000}).offsets),
            Height(problem, GreedyBySize(problem, {}).offsets));
}

TEST(Solve, NamesAnAlgorithmThatErrs) {
  const Problem problem = {{.id = "a", .upper = 2, .size = 4},
                           {.id = "b", .lower = 1, .upper = 3, .size = 4, .alignment = 4}};
  const auto message = [&](const Solution& solution) {
    const auto algorithm = [&](const Problem&, const Goal&) { return solution; };
    return std::string(Solve(problem, "mine", algorithm, {}).status().message());
  };
  const std::string invalid = "the packing algorithm 'mine' gave an invalid packing: ";
  EXPECT_EQ(message({{0, 4}}), "");
  EXPECT_EQ(message({}), "the packing algorithm 'mine' failed");
  EXPECT_EQ(message({{0}}), invalid + "1 offsets for 2 buffers");
  EXPECT_EQ(message({{1, 4}}), invalid + "buffers 'a' and 'b' overlap at time 1");
  EXPECT_EQ(message({{0, 6}}), invalid + "buffer 'b' at offset 6 is misaligned");
  EXPECT_EQ(message({{-4, 0}}), invalid + "buffer 'a' at offset -4 is out of range");
  EXPECT_TRUE(absl::StrContains(message({{0, 4}, 9}), "lower bound"));
}

TEST(Solve, RefusesPinsThatCollide) {
  const Problem problem = {{.id = "a", .upper = 2, .size = 4, .pin = 0},
                           {.id = "b", .upper = 2, .size = 4, .pin = 3}};
  EXPECT_EQ(Solve(problem, "search", Minimize, {}).status().message(),
            "the pinned buffers 'a' and 'b' overlap at time 0");
}

}  // namespace
}  // namespace sluice::pack
