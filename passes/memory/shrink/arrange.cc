// A beam search through time. Each new tensor goes against one end of a free stretch, and the
// layouts that leave the longest stretch free survive. So a chain of sliding results turns round
// whenever it meets an end of the block.

#include "passes/memory/shrink/arrange.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/ir/integers.h"
#include "passes/memory/shrink/bands.h"
#include "passes/memory/shrink/reorder.h"
#include "passes/memory/shrink/steps.h"

namespace sluice::memory {
namespace {

// The beam is this wide over the work that one layout takes.
constexpr int64_t kWorkPerTry = 4'000'000;
constexpr int64_t kMaxBeamWidth = 256;
// Heights are sought to within this fraction.
constexpr int64_t kPrecision = 2048;

// A tensor comes to life.
struct Birth {
  int tensor = 0;
  int step = -1;                         // If it is that step's result.
  std::vector<const Overlay*> overlays;  // Over the operands that end there.
  std::vector<int> deaths;               // The tensors that end before the next birth.
};

std::vector<Birth> BirthsOf(const Program& program, const Order& order) {
  std::vector<Birth> births;
  std::vector<size_t> uses(program.tensors.size());
  const auto ends = [&](int t) {
    return !program.tensors[t].is_output && uses[t] == program.tensors[t].users.size();
  };
  for (int t = 0; t < std::ssize(program.tensors); ++t) {
    const Tensor& tensor = program.tensors[t];
    if (tensor.is_input || (tensor.is_output && tensor.users.empty())) births.push_back({t});
  }
  for (const Birth& input : births) {
    if (ends(input.tensor)) births.back().deaths.push_back(input.tensor);
  }
  for (const int s : order.steps) {
    const Step& step = program.steps[s];
    for (const int t : step.tensors) {
      if (++uses[t] == 1 && !program.tensors[t].is_input && t != step.result) births.push_back({t});
    }
    if (step.result >= 0) {
      births.push_back({step.result, s});
      for (const Overlay& overlay : step.overlays) {
        if (ends(overlay.operand)) births.back().overlays.push_back(&overlay);
      }
    }
    for (const int t : step.tensors) {
      if (ends(t)) births.back().deaths.push_back(t);
    }
  }
  return births;
}

struct Placed {
  int64_t offset;
  int tensor;

  auto operator<=>(const Placed&) const = default;
};

// The live tensors, lowest first.
using Layout = std::vector<Placed>;

// How a layout came from one in the last beam.
struct Move {
  int parent = 0;
  int64_t offset = 0;
  Sweep sweep = Sweep::kWhole;
  int swept_steps = 0;  // So far.
};

class Arranger {
 public:
  Arranger(const Program& program, const Order& order)
      : program_(program), births_(BirthsOf(program, order)) {
    int64_t live = 0;
    int64_t work = 1;
    for (const Birth& birth : births_) {
      ++live;
      work += live * live;
      live -= std::ssize(birth.deaths);
    }
    width_ = std::min(kWorkPerTry / work, kMaxBeamWidth);
    // One layout is allowed more than its share, but not without bound.
    if (width_ == 0 && work < 16 * kWorkPerTry) width_ = 1;
  }

  std::optional<Arrangement> Fit(int64_t height) {
    height_ = height;
    beam_ = {Layout{}};
    history_ = {{Move{}}};
    for (const Birth& birth : births_) {
      Advance(birth);
      if (beam_.empty()) return std::nullopt;
    }
    Arrangement arrangement = {std::vector<int64_t>(program_.tensors.size()),
                               std::vector<Sweep>(program_.steps.size())};
    const Move* move = &*std::ranges::min_element(history_.back(), {}, &Move::swept_steps);
    for (size_t b = births_.size(); b-- > 0; move = &history_[b][move->parent]) {
      arrangement.offsets[births_[b].tensor] = move->offset;
      if (births_[b].step >= 0) arrangement.sweeps[births_[b].step] = move->sweep;
      arrangement.height = std::max(arrangement.height, move->offset + Bytes(births_[b].tensor));
    }
    return arrangement;
  }

 private:
  int64_t Bytes(int tensor) const { return program_.tensors[tensor].bytes; }

  // The ends of the stretches where the new tensor may start.
  std::vector<int64_t> Spots(const Layout& layout, const Birth& birth, Sweep sweep) const {
    const Tensor& tensor = program_.tensors[birth.tensor];
    struct Barred {
      int64_t after;
      int64_t before;
      std::optional<int64_t> but;
    };
    std::vector<Barred> barred = {{height_ - tensor.bytes, height_ + 1}};
    for (const auto& [offset, other] : layout) {
      Barred range = {offset - tensor.bytes, offset + Bytes(other)};
      for (const Overlay* overlay : birth.overlays) {
        if (overlay->operand != other) continue;
        if (sweep == Sweep::kForward) range.after = offset + overlay->forward_most;
        if (sweep == Sweep::kBackward) range.before = offset + overlay->backward_least;
        if (sweep == Sweep::kWhole && overlay->in_place) range.but = offset;
      }
      barred.push_back(range);
    }
    std::ranges::stable_sort(barred, {}, &Barred::after);
    std::vector<int64_t> spots;
    int64_t free_from = 0;
    for (const Barred& range : barred) {
      const int64_t low = RoundUp(free_from, tensor.align);
      const int64_t high = range.after - Modulo(range.after, tensor.align);
      if (low <= high) spots.insert(spots.end(), {low, high});
      free_from = std::max(free_from, range.before);
      if (!range.but || *range.but % tensor.align != 0) continue;
      const auto allows = [&, spot = *range.but](const Barred& other) {
        return spot <= other.after || spot >= other.before || other.but == spot;
      };
      if (std::ranges::all_of(barred, allows)) spots.push_back(*range.but);
    }
    return spots;
  }

  int64_t LongestFreeStretch(const Layout& layout) const {
    int64_t longest = 0;
    int64_t top = 0;
    for (const auto& [offset, tensor] : layout) {
      longest = std::max(longest, offset - top);
      top = offset + Bytes(tensor);
    }
    return std::max(longest, height_ - top);
  }

  void Advance(const Birth& birth) {
    std::map<Layout, Move> reached;
    const bool can_sweep = !birth.overlays.empty() && !program_.steps[birth.step].cuts.empty();
    for (int parent = 0; parent < std::ssize(beam_); ++parent) {
      for (const Sweep sweep : {Sweep::kWhole, Sweep::kForward, Sweep::kBackward}) {
        if (sweep != Sweep::kWhole && !can_sweep) break;
        const int swept = history_.back()[parent].swept_steps + (sweep == Sweep::kWhole ? 0 : 1);
        for (const int64_t spot : Spots(beam_[parent], birth, sweep)) {
          Layout layout = beam_[parent];
          const Placed placed = {spot, birth.tensor};
          layout.insert(std::ranges::lower_bound(layout, placed), placed);
          std::erase_if(layout,
                        [&](Placed p) { return std::ranges::count(birth.deaths, p.tensor); });
          const Move move = {parent, spot, sweep, swept};
          Move& best = reached.emplace(std::move(layout), move).first->second;
          if (swept < best.swept_steps) best = move;
        }
      }
    }
    std::multimap<std::pair<int64_t, int>, const std::pair<const Layout, Move>*> ranked;
    for (const auto& entry : reached) {
      ranked.emplace(std::pair(-LongestFreeStretch(entry.first), entry.second.swept_steps), &entry);
    }
    beam_.clear();
    history_.emplace_back();
    for (const auto& [rank, entry] : ranked) {
      if (std::ssize(beam_) == width_) break;
      beam_.push_back(entry->first);
      history_.back().push_back(entry->second);
    }
  }

  const Program& program_;
  const std::vector<Birth> births_;
  int64_t width_ = 0;
  int64_t height_ = 0;
  std::vector<Layout> beam_;
  std::vector<std::vector<Move>> history_;  // For the first beam, and the one after each birth.
};

}  // namespace

std::optional<Arrangement> Arrange(const Program& program, const Order& order, int64_t to_beat) {
  if (order.peak >= to_beat) return std::nullopt;
  Arranger arranger(program, order);
  std::optional<Arrangement> best = arranger.Fit(order.peak);
  int64_t failed = order.peak;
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

}  // namespace sluice::memory
