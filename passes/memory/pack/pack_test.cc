#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "passes/memory/pack/algorithms.h"
#include "passes/memory/pack/best_fit.h"
#include "passes/memory/pack/csv.h"
#include "passes/memory/pack/first_fit.h"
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

std::vector<int> AsListed(const Problem& problem) {
  std::vector<int> order(problem.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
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

TEST(HillClimb, IsNoWorseThanFirstFitWithTiesBrokenByStartOrByRow) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Problem problem = RandomLifetimes(seed, 300, 2);
    for (Buffer& buffer : problem) buffer.size = buffer.size == 1 ? 1 : 1000;
    const Sections sections(problem);
    const int64_t height = Height(problem, HillClimb(problem, {.steps = 10'000'000}).offsets);
    for (const bool by_start : {false, true}) {
      std::vector<int> order = AsListed(problem);
      std::ranges::stable_sort(order, {}, [&](int b) {
        return std::pair(-problem[b].size, by_start ? problem[b].lower : 0);
      });
      int64_t steps = 0;
      const auto offsets = FirstFit(sections, order, steps).value_or(std::vector<int64_t>());
      ASSERT_EQ(offsets.size(), problem.size());
      EXPECT_LE(height, Height(problem, offsets)) << "seed " << seed;
    }
  }
}

TEST(BestFit, FillsTheLowestValleyWithTheFirstBufferThatLiesWithinIt) {
  const Problem problem = {{.lower = 0, .upper = 6, .size = 2},
                           {.lower = 4, .upper = 8, .size = 1},
                           {.lower = 6, .upper = 9, .size = 3},
                           {.lower = 7, .upper = 10, .size = 1}};
  int64_t steps = 0;
  EXPECT_EQ(BestFit(Sections(problem), AsListed(problem), steps),
            (std::vector<int64_t>{0, 3, 0, 4}));
}

TEST(BestFit, GivesValidPackings) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    const Problem problem = SmallProblem(seed);
    int64_t steps = 0;
    const auto status = Validate(problem, BestFit(Sections(problem), AsListed(problem), steps));
    ASSERT_TRUE(status.ok()) << "seed " << seed << ": " << status << "\n" << Shown(problem);
  }
}

TEST(Minimize, KeepsItsGapAsMoreBuffersAreLiveTogether) {
  for (const int count : {4'000, 100'000}) {
    const Packing packing = Pack(RandomLifetimes(1, count, 65536), {.steps = 50'000'000});
    EXPECT_LT(packing.height, packing.lower_bound / 100 * 104) << count << " buffers";
  }
}

TEST(GreedyBySize, GivesBestFitsPackingWhereFirstFitGivesUp) {
  const Problem problem = RandomLifetimes(1, 100'000, 65536);
  const Sections sections(problem);
  int64_t steps = 0;
  EXPECT_FALSE(FirstFit(sections, AsListed(problem), steps).has_value());
  EXPECT_GT(steps, -kSteps);
  EXPECT_LT(Height(problem, GreedyBySize(problem, {}).offsets), sections.LowerBound() / 100 * 104);
}

TEST(BestFit, PacksAroundPins) {
  Problem problem = RandomLifetimes(1, 4000, 1000);
  std::vector<int> order = AsListed(problem);
  std::ranges::stable_sort(order, {}, [&](int b) { return problem[b].lower - problem[b].upper; });
  const int64_t load = Sections(problem).LowerBound();
  for (int i = 0; i < 10; ++i) {
    problem[i].pin = load / 10 * i;
    problem[i + 10].alignment = 48;
  }
  int64_t steps = 0;
  const std::vector<int64_t> offsets = BestFit(Sections(problem), order, steps);
  EXPECT_TRUE(Validate(problem, offsets).ok());
  EXPECT_LT(Height(problem, offsets), load / 100 * 106);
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
