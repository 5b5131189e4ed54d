#include "core/ir/shares.h"

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

namespace sluice {
namespace {

using Points = std::vector<int64_t>;

std::vector<Points> Boxes(const Points& axes, const Points& granules, int64_t threads) {
  std::vector<Points> boxes;
  for (const Share& share : SharesOf(axes, granules, threads)) boxes.push_back(share.points);
  return boxes;
}

TEST(Shares, ComeBestFirstForEachSetOfAxes) {
  EXPECT_EQ(Boxes({14, 6}, {1, 1}, 4), (std::vector<Points>{{7, 3}, {4, 6}, {14, 2}}));
}

TEST(Shares, KeepToGranulesAndUseNoTaskThatWouldNotHelp) {
  const std::vector<Share> shares = SharesOf(Points{1, 14}, Points{1, 2}, 6);
  ASSERT_EQ(shares.size(), 1);
  EXPECT_EQ(shares[0].points, (Points{1, 4}));
  EXPECT_EQ(shares[0].tasks, 4);
  EXPECT_DOUBLE_EQ(shares[0].fraction, 4.0 / 14);
}

TEST(Shares, AreNoneForOneThreadOrOneGranule) {
  EXPECT_TRUE(Boxes({14, 6}, {1, 1}, 1).empty());
  EXPECT_TRUE(Boxes({14}, {14}, 4).empty());
}

}  // namespace
}  // namespace sluice
