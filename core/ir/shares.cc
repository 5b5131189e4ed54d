#include "core/ir/shares.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/ir/integers.h"

namespace sluice {
namespace {

std::pair<double, int64_t> Rank(const Share& share) { return {share.fraction, share.tasks}; }

}  // namespace

std::vector<Share> SharesOf(std::span<const int64_t> axes, std::span<const int64_t> granules,
                            int64_t threads) {
  std::map<uint32_t, Share> best;  // By the set of axes that are cut.
  Share share = {{axes.begin(), axes.end()}};
  const auto cut_from = [&](const auto& self, size_t first, uint32_t cut) -> void {
    const Share before = share;
    for (size_t axis = first; axis < axes.size(); ++axis) {
      const int64_t units = DivideUp(axes[axis], granules[axis]);
      for (int64_t parts = 2; parts <= std::min(units, threads / before.tasks); ++parts) {
        const int64_t points = DivideUp(units, parts) * granules[axis];
        if (DivideUp(axes[axis], points) != parts) continue;
        share.points[axis] = points;
        share.tasks = before.tasks * parts;
        share.fraction =
            before.fraction * static_cast<double>(points) / static_cast<double>(axes[axis]);
        Share& known = best.try_emplace(cut | 1U << axis, share).first->second;
        if (Rank(share) < Rank(known)) known = share;
        self(self, axis + 1, cut | 1U << axis);
      }
      share = before;
    }
  };
  cut_from(cut_from, 0, 0);
  std::vector<Share> shares;
  for (auto& [cut, each] : best) shares.push_back(std::move(each));
  std::ranges::stable_sort(shares, {}, Rank);
  return shares;
}

}  // namespace sluice
