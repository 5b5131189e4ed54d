// A beam search over the tensors, in the order in which they start. Each goes at one end of a gap,
// and the layouts that keep the largest gap survive. So a chain of sliding results moves through
// the block, and reverses when it meets an end.

#include "passes/planner/arrange.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/ir/integers.h"

namespace sluice::planner {
namespace {

// The beam's width is this divided by the work of one layout.
constexpr int64_t kWorkPerTry = 4'000'000;
constexpr int64_t kMaxBeamWidth = 256;
// Heights are sought to within this fraction.
constexpr int64_t kPrecision = 2048;

struct Placed {
  int64_t offset;
  ValueId tensor;
  int64_t bytes;

  auto operator<=>(const Placed&) const = default;
};

// The live tensors, lowest first.
using Layout = std::vector<Placed>;

// How a layout came from one in the last beam.
struct Move {
  int parent = 0;
  int64_t offset = 0;
  Sweep sweep = Sweep::kWhole;
  int swept_nodes = 0;  // So far.
};

class Arranger {
 public:
  explicit Arranger(const std::vector<Lifetime>& tensors) : tensors_(tensors) {
    int64_t live = 0;
    int64_t work = 1;
    for (const Lifetime& tensor : tensors_) {
      ++live;
      work += live * live;
      live -= std::ssize(tensor.freed_after);
    }
    width_ = std::min(kWorkPerTry / work, kMaxBeamWidth);
    // Too large for any beam, a problem may still get a greedy search.
    if (width_ == 0 && work < 16 * kWorkPerTry) width_ = 1;
  }

  std::optional<Arrangement> Fit(int64_t height) {
    height_ = height;
    beam_ = {Layout{}};
    history_ = {{Move{}}};
    for (const Lifetime& tensor : tensors_) {
      Advance(tensor);
      if (beam_.empty()) return std::nullopt;
    }
    Arrangement arrangement = {std::vector<Placement>(tensors_.size())};
    const Move* move = &*std::ranges::min_element(history_.back(), {}, &Move::swept_nodes);
    for (size_t t = tensors_.size(); t-- > 0; move = &history_[t][move->parent]) {
      arrangement.placements[t] = {move->offset, move->sweep};
      arrangement.height = std::max(arrangement.height, move->offset + tensors_[t].bytes);
    }
    return arrangement;
  }

 private:
  // The offsets to try for the new tensor: both ends of each gap, and that of an operand which it
  // may replace in place. For 30 bytes in a height of 100, with [40, 60) taken, they are 0, 10, 60
  // and 70. An operand that it slides over blocks only the distances that its Overlay rules out.
  std::vector<int64_t> CandidateOffsets(const Layout& layout, const Lifetime& tensor,
                                        Sweep sweep) const {
    // The offsets strictly between the two bounds, with at most one exception.
    struct Forbidden {
      int64_t after;
      int64_t before;
      std::optional<int64_t> except;
    };
    std::vector<Forbidden> forbidden = {{height_ - tensor.bytes, height_ + 1}};
    for (const auto& [offset, other, bytes] : layout) {
      Forbidden range = {offset - tensor.bytes, offset + bytes};
      for (const Overlay& overlay : tensor.overlays) {
        if (overlay.operand != other) continue;
        if (sweep == Sweep::kForward) range.after = offset + overlay.max_forward;
        if (sweep == Sweep::kBackward) range.before = offset + overlay.min_backward;
        if (sweep == Sweep::kWhole && overlay.in_place) range.except = offset;
      }
      forbidden.push_back(range);
    }
    std::ranges::stable_sort(forbidden, {}, &Forbidden::after);
    std::vector<int64_t> spots;
    int64_t free_from = 0;
    for (const Forbidden& range : forbidden) {
      const int64_t low = RoundUp(free_from, tensor.align);
      const int64_t high = range.after - Modulo(range.after, tensor.align);
      if (low <= high) spots.insert(spots.end(), {low, high});
      free_from = std::max(free_from, range.before);
      if (!range.except || *range.except % tensor.align != 0) continue;
      const auto allows = [&, spot = *range.except](const Forbidden& other) {
        return spot <= other.after || spot >= other.before || other.except == spot;
      };
      if (std::ranges::all_of(forbidden, allows)) spots.push_back(*range.except);
    }
    return spots;
  }

  int64_t LongestFreeStretch(const Layout& layout) const {
    int64_t longest = 0;
    int64_t top = 0;
    for (const auto& [offset, tensor, bytes] : layout) {
      longest = std::max(longest, offset - top);
      top = offset + bytes;
    }
    return std::max(longest, height_ - top);
  }

  void Advance(const Lifetime& tensor) {
    std::map<Layout, Move> reached;
    const bool can_sweep = !tensor.overlays.empty() && tensor.has_bands;
    for (int parent = 0; parent < std::ssize(beam_); ++parent) {
      for (const Sweep sweep : {Sweep::kWhole, Sweep::kForward, Sweep::kBackward}) {
        if (sweep != Sweep::kWhole && !can_sweep) break;
        const int swept = history_.back()[parent].swept_nodes + (sweep == Sweep::kWhole ? 0 : 1);
        for (const int64_t spot : CandidateOffsets(beam_[parent], tensor, sweep)) {
          Layout layout = beam_[parent];
          const Placed placed = {spot, tensor.id, tensor.bytes};
          layout.insert(std::ranges::lower_bound(layout, placed), placed);
          std::erase_if(layout,
                        [&](Placed p) { return std::ranges::count(tensor.freed_after, p.tensor); });
          const Move move = {parent, spot, sweep, swept};
          Move& best = reached.emplace(std::move(layout), move).first->second;
          if (swept < best.swept_nodes) best = move;
        }
      }
    }
    std::multimap<std::pair<int64_t, int>, const std::pair<const Layout, Move>*> ranked;
    for (const auto& entry : reached) {
      ranked.emplace(std::pair(-LongestFreeStretch(entry.first), entry.second.swept_nodes), &entry);
    }
    beam_.clear();
    history_.emplace_back();
    for (const auto& [rank, entry] : ranked) {
      if (std::ssize(beam_) == width_) break;
      beam_.push_back(entry->first);
      history_.back().push_back(entry->second);
    }
  }

  const std::vector<Lifetime>& tensors_;
  int64_t width_ = 0;
  int64_t height_ = 0;
  std::vector<Layout> beam_;
  std::vector<std::vector<Move>> history_;  // For the first beam, and the one after each tensor.
};

}  // namespace

std::optional<Arrangement> ArrangeWithin(const std::vector<Lifetime>& tensors, int64_t height) {
  return Arranger(tensors).Fit(height);
}

std::optional<Arrangement> ArrangeLowest(const std::vector<Lifetime>& tensors, int64_t peak,
                                         int64_t to_beat) {
  if (peak >= to_beat) return std::nullopt;
  Arranger arranger(tensors);
  std::optional<Arrangement> best = arranger.Fit(peak);
  int64_t failed = peak;
  int64_t reached = best ? best->height : to_beat;
  while (reached - failed > 1 + reached / kPrecision) {
    const int64_t middle = failed + (reached - failed) / 2;
    if (std::optional<Arrangement> lower = arranger.Fit(middle)) {
      best = std::move(lower);
      reached = best->height;
    } else {
      failed = middle;
    }
  }
  return best;
}

}  // namespace sluice::planner
