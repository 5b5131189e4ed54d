#include "passes/memory/plan/choose_pools.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/ir/integers.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/plan/blocks.h"
#include "passes/memory/plan/load_profile.h"

namespace sluice::memory {
namespace {

// The order in which blocks choose their pools: the highest first.
using Rank = double (*)(const Block&);

double Saving(const Block& block) {
  return block.candidates.back().cycles - block.candidates[0].cycles;
}
double Size(const Block& block) { return static_cast<double>(block.shape.size); }
double SavingPerByte(const Block& block) { return Saving(block) / std::max(Size(block), 1.0); }

// What a block takes of a pool over time.
std::vector<pack::Gap> Claims(const Block& block, const Pool& pool, int64_t duration) {
  if (block.IsConstant() && pool.constants_apart) return {};
  std::vector<pack::Gap> claims = pack::Holds(block.shape);
  for (pack::Gap& claim : claims) {
    claim.window_upper = RoundUp(claim.window_upper, pool.align);
    if (block.IsConstant()) claim.upper = duration;
  }
  return claims;
}

struct Outcome {
  PoolChoice choice;
  int64_t excess = 0;
  double cycles = 0;
};

Outcome ChooseInOrder(const std::vector<Block>& blocks, const Target& target,
                      const std::vector<int64_t>& limits, Rank rank) {
  std::vector<int> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int b) {
    return std::pair(blocks[b].candidates.size() > 1, -rank(blocks[b]));
  });
  int64_t duration = 1;
  for (const Block& block : blocks) duration = std::max(duration, block.shape.upper);
  std::vector<LoadProfile> loads(target.pools.size(), LoadProfile(duration));

  Outcome outcome = {.choice = {.pools = std::vector<int>(blocks.size())}};
  for (const int b : order) {
    const Block& block = blocks[b];
    const auto has_room = [&](const PoolCandidate& candidate) {
      const auto fits = [&](const pack::Gap& claim) {
        return loads[candidate.pool].Peak(claim.lower, claim.upper) + claim.window_upper -
                   claim.window_lower <=
               limits[candidate.pool];
      };
      return std::ranges::all_of(Claims(block, target.pools[candidate.pool], duration), fits);
    };
    auto candidate = std::ranges::find_if(block.candidates, has_room);
    if (candidate == block.candidates.end())
      candidate = std::ranges::max_element(block.candidates, {}, &PoolCandidate::pool);
    for (const pack::Gap& claim : Claims(block, target.pools[candidate->pool], duration)) {
      loads[candidate->pool].Add(claim.lower, claim.upper, claim.window_upper - claim.window_lower);
    }
    outcome.choice.pools[b] = candidate->pool;
    outcome.cycles += candidate->cycles;
  }
  for (size_t pool = 0; pool < loads.size(); ++pool) {
    outcome.choice.peaks.push_back(loads[pool].Peak(0, duration));
    outcome.excess += std::max<int64_t>(0, outcome.choice.peaks.back() - target.pools[pool].size);
  }
  return outcome;
}

}  // namespace

PoolChoice ChoosePools(const std::vector<Block>& blocks, const Target& target,
                       const std::vector<int64_t>& limits) {
  // This is a knapsack problem. The first two orders cover each other's worst case, and the third
  // is the likeliest to fit.
  std::optional<Outcome> best;
  for (const Rank rank : {SavingPerByte, Saving, Size}) {
    Outcome outcome = ChooseInOrder(blocks, target, limits, rank);
    if (!best || std::tie(outcome.excess, outcome.cycles) < std::tie(best->excess, best->cycles)) {
      best = std::move(outcome);
    }
  }
  return std::move(best->choice);
}

}  // namespace sluice::memory
