// The ways to run one call, and what each costs in cycles and in bytes of the fast pool.

#ifndef PASSES_PLANNER_TILING_H_
#define PASSES_PLANNER_TILING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/shares.h"
#include "core/pass/pass.h"
#include "passes/planner/buffers.h"

namespace sluice::planner {

// The fraction at which cycles count if they are expected to be hidden, in case they are not.
inline constexpr double kHiddenWeight = 0.125;

// How the kernel reaches one of the call's views.
struct Route {
  const Pool* through = nullptr;  // The pool of the tile that it is copied to or from, if any.
  std::vector<int64_t> shape;     // Of the largest tile.
  int64_t level = 0;              // How many of the loops enclose the tile.
  bool whole = false;    // It is small, so all of it is copied at once and cut where it then lies.
  bool spilled = false;  // It would be better off in the fast pool, but has no room there.
};

// The parts of a call's time. A group's are the sums of its calls'.
struct CycleCounts {
  double core = 0;
  double engine = 0;
  double fill_drain =
      0;               // The first loads and the last stores, which nothing in the loop can hide.
  double call = 0;     // One tile's compute, which no copy can hide.
  double other = 0;    // Forks and cache misses, less what prefetch saves.
  double hoisted = 0;  // The part of `engine`, and of `fill_drain`, that is outside all loops.

  void operator+=(const CycleCounts& more);
};

struct CallPlan {
  std::vector<int64_t> tile;   // Points on each axis.
  std::vector<int64_t> loops;  // The axes that each task cuts into tiles, outermost first.
  Share share;                 // With several tasks, a parallel loop stands around those loops.
  int64_t stages = 1;
  bool backward = false;      // The loops count down.
  std::vector<Route> routes;  // One for each view.
  CycleCounts work;
  int64_t call_cycles = 0;    // Of one tile.
  int64_t cycles = 0;         // Of the whole, with the copies that are not hidden.
  int64_t fast_bytes = 0;     // For tiles; resident tensors come on top.
  int64_t hoisted_bytes = 0;  // The part of those that is outside all loops.
};

// When the call's constants arrive, given prefetch.
enum class Arrival : uint8_t {
  kAhead,       // They can arrive while earlier calls compute.
  kLate,        // The call waits for them.
  kBottleneck,  // A later call will wait for its own whatever this one does, so only DMA time
                // counts.
};

// The plans that no other beats in both cycles and bytes, smallest first. There is at least one.
std::vector<CallPlan> PlansFor(const Module& module, const Op& call,
                               const std::vector<Buffer>& buffers, Arrival arrival,
                               const PassContext& context);

// The plan with the tile, loops and stages of `tiling`, if the kernel can take such tiles. The
// buffers `also_resident` count as being in the fast pool.
std::optional<CallPlan> PlanWithTiling(const CallPlan& tiling, const Module& module, const Op& call,
                                       const std::vector<Buffer>& buffers, Arrival arrival,
                                       const PassContext& context,
                                       std::span<const ValueId> also_resident = {});

// How long the work takes in a loop of so many stages; 0 stands for no loop. With one stage, core
// and engine add up. With two, the slower decides.
int64_t CyclesOf(const CycleCounts& work, int64_t stages, Arrival arrival);

// What it adds to share work among tasks: the fork and the join, and each task's cold start.
double SharingCycles(const Target& target);

// Whether tiles along the axis touch different parts of the operand.
bool KeepsTilesApart(const ExternParam& param, int64_t axis);
// Tiles must not overwrite each other's results, and only a whole call has one value to return.
bool CanCut(const Op& call, const Extern& callee, int64_t axis);
int64_t GranuleOf(const Extern& callee, int64_t axis);

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_TILING_H_
