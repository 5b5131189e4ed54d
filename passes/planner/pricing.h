// What one way to cut a call costs: how each operand reaches the kernel, the bytes of the fast pool
// that this takes, and the cycles.

#ifndef PASSES_PLANNER_PRICING_H_
#define PASSES_PLANNER_PRICING_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/shares.h"
#include "core/ir/tiling.h"
#include "core/pass/pass.h"
#include "core/target/cache.h"
#include "passes/planner/buffers.h"
#include "passes/planner/tiling.h"

namespace sluice::planner {

// Where a plan's operands are to go, as far as there is a choice.
struct Routing {
  std::vector<size_t> outside;   // The operands that are kept out of the fast pool.
  bool whole_constants = false;  // Constants come whole, though the tasks divide them.
};

class Pricer {
 public:
  // The buffers `also_resident` count as being in the fast pool.
  Pricer(const Module& module, const Op& call, const std::vector<Buffer>& buffers, Arrival arrival,
         const PassContext& context, std::span<const ValueId> also_resident = {});

  // Those that the kernel can take in the main pool, or through the fast one. Largest first.
  std::vector<size_t> OperandsWithAChoice() const;
  bool DividesConstants(const Share& share) const;

  // Completes a plan that has its tile, loops, share and stages. Nothing if the kernel cannot take
  // such tiles. Cycles are those of the busiest task.
  std::optional<CallPlan> Price(CallPlan plan, const Routing& routing = {}) const;

 private:
  struct Operand {
    const ExternParam* param = nullptr;
    std::vector<Window> windows;
    std::vector<int64_t> extents;
    std::vector<int64_t> strides;
    int64_t bytes = 0;
    bool constant = false;
    bool cached = false;
    bool fixed = false;  // It cannot be copied: scratch, or of a shape known only at run time.
    bool resident = false;
    bool may_be_fast = false;
    bool dense = false;
    int64_t task_bytes = 0;  // Of the fast pool, that each further task needs for its scratch.
    bool small = false;      // Copying it takes hardly longer than starting to.
    bool usable_in_place = false;  // Its pool, alignment and slack suit the kernel.
  };

  Operand Describe(const Function& function, const View& view, const ExternParam& param,
                   const Buffer& buffer) const;
  bool IsShared(const Share& share, int64_t axis) const { return share.points[axis] < axes_[axis]; }
  bool IsEven(const Window& window, int64_t extent, const CallPlan& plan) const;
  std::optional<Route> RouteOf(size_t index, const CallPlan& plan, const Routing& routing) const;
  bool StaysCached(const Operand& operand) const;
  const Pool& SlowPoolFor(const ExternParam& param) const;
  static int64_t TileBytes(const Operand& operand, const Route& route);
  int64_t FastBytes(const Operand& operand, const Route& route, const CallPlan& plan) const;
  double CopyCycles(const Operand& operand, const Route& route, const CallPlan& plan) const;
  double MissCycles(const Operand& operand, const Route& route, double trips,
                    const CallPlan& plan) const;

  const Target& target_;
  const std::optional<Cache> cache_;
  const Arrival arrival_;
  const int64_t budget_;
  const std::span<const int64_t> axes_;
  const double work_cycles_;
  double fixed_cycles_ = 0;
  std::vector<Operand> operands_;
};

}  // namespace sluice::planner

#endif  // PASSES_PLANNER_PRICING_H_
