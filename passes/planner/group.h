// A group is a run of calls that advance together, band by band, so that a tensor between two of
// them lives in a ring of a few rows.
//
// Time is counted in ticks. At each, the calls take turns, and each computes one band or none. Here
// two filters of three rows are followed by one with a stride of 2:
//
//   tick      0  1  2  3  4  5  6
//   first     0  1  2  3  4  5  6     the band, of one row each
//   second       0  1  2  3  4  5
//   third              0     1
//
// A call's bands come at an even pace, so its timetable is two numbers and a delay.

#ifndef PASSES_PLANNER_GROUP_H_
#define PASSES_PLANNER_GROUP_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/integers.h"
#include "core/ir/ir.h"
#include "passes/planner/banded_call.h"
#include "passes/planner/graph.h"
#include "passes/planner/reach.h"

namespace sluice::planner {

inline constexpr int kMaxGroupNodes = 20;

// So many bands in so many ticks.
struct Pace {
  int64_t bands = 1;
  int64_t ticks = 1;
};

struct Member {
  int node = 0;
  const BandedCall* banded = nullptr;
  int64_t band = 1;  // In points.
  // The first band is shorter by this, so that a filter's bands end where its input's rows run out.
  int64_t skew = 0;
  Pace pace;
  int64_t delay = 0;

  int64_t Bands() const { return DivideUp(banded->Points() + skew, band); }
  Range PointsOf(int64_t index) const {
    return {std::max<int64_t>(index * band - skew, 0),
            std::min((index + 1) * band - skew, banded->Points())};
  }
  int64_t TickOf(int64_t index) const { return delay + DivideUp(index * pace.ticks, pace.bands); }
  // How many bands it has computed when that tick ends.
  int64_t DoneBy(int64_t tick) const {
    return std::clamp<int64_t>(DivideDown((tick - delay) * pace.bands, pace.ticks) + 1, 0, Bands());
  }
};

// A buffer that nothing outside the group uses: one call's scratch, or a ring. A ring holds its
// writer's newest band, after the `history` bytes before that which readers still need. Kernels
// take consecutive rows, so it does not wrap round: before each band, the history is shifted to its
// start. With bands of one row, read by a filter of three:
//
//   rows 3 4 5   =>   shift: 4 5 _   =>   write: 4 5 6
struct Local {
  ValueId buffer = -1;
  bool is_ring = false;
  int first = 0;  // The members that use it first and last.
  int last = 0;
  int64_t history = 0;
  int64_t band_bytes = 0;
  int64_t skew_bytes = 0;  // The writer's.
  bool outlasts_tick = false;
  int64_t offset = 0;  // In the group's workspace.

  int64_t Bytes() const { return history + band_bytes; }
};

// One member reads what an earlier one writes.
struct Link {
  ValueId buffer = -1;
  int writer = 0;
  int reader = 0;
  const Rows* written = nullptr;
  const Rows* read = nullptr;
  int64_t align = 1;  // That the two kernels ask for.
  int64_t lag = 0;    // The least by which the reader's delay exceeds the writer's.
};

// For each member, the bands that one task computes.
using Slab = std::vector<Range>;

struct Group {
  Span span;
  std::vector<Member> members;  // Its other nodes are fills, which go before the first tick.
  std::vector<Link> links;      // In the order of their readers.
  std::vector<Local> locals;
  std::vector<ValueId> whole_links;  // Tensors that pass between members, and are not rings.
  int64_t ticks = 0;
  int64_t workspace_bytes = 0;
  int64_t workspace_align = 1;
  std::vector<Slab> slabs;  // One for each task, if there are several.

  int64_t Tasks() const { return slabs.empty() ? 1 : std::ssize(slabs); }

  // Null if it is none of them.
  const Local* FindLocal(ValueId buffer) const;
};

class GroupFinder {
 public:
  // Both outlive it, and it outlives its groups.
  GroupFinder(const Module& module, const Graph& graph);

  // The most nodes from `first` on that may be one group, going by their operands alone.
  int LongestRun(int first) const;
  // Why the nodes cannot be one group, if they cannot.
  std::optional<std::string> Obstacle(Span span) const;
  // The heights of band that are worth trying, in rows of the tallest image, lowest first. Empty if
  // the nodes, which are within the longest run, do not depend on each other.
  std::vector<int64_t> BandHeights(Span span, int64_t threads = 1) const;
  // Nothing if the calls cannot keep pace in such bands.
  std::optional<Group> Schedule(Span span, int64_t height) const;

 private:
  std::optional<std::string> WhyNotNext(Span span) const;
  std::vector<Member> MembersOf(Span span) const;

  const Module& module_;
  const Graph& graph_;
  std::vector<std::optional<BandedCall>> calls_;  // By node.
};

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_GROUP_H_
