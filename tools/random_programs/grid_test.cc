#include "gtest/gtest.h"
#include "tools/random_programs/grid_trial.h"

namespace sluice::random_programs {
namespace {

TEST(RandomGridsTest, TheCheckerProvesTheirBarriersAndMissesNone) {
  GridTally tally;
  for (uint64_t seed = 100; seed < 250; ++seed) {
    const absl::Status status = TryGridSeed(seed, std::nullopt, tally);
    ASSERT_TRUE(status.ok()) << status.message();
  }
  EXPECT_GE(2 * tally.pipelined, tally.programs) << tally.ToString();
  EXPECT_GT(tally.waits.rejected, tally.waits.accepted) << tally.ToString();
  EXPECT_GT(tally.barriers.rejected, tally.barriers.accepted) << tally.ToString();
}

TEST(RandomGridsTest, KeepTheirMeaningOnTheEmulatedGpu) {
  const std::optional<Emulator> emulator = Emulator::FromEnvironment();
  ASSERT_TRUE(emulator);
  GridTally tally;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const absl::Status status = TryGridSeed(seed, emulator, tally);
    ASSERT_TRUE(status.ok()) << status.message();
  }
  EXPECT_GT(tally.pipelined, 0);
}

}  // namespace
}  // namespace sluice::random_programs
