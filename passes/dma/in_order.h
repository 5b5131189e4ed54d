// The lowering that lower.h describes, apart from the functions that it calls: it splits copies
// into descriptors, counts those, and turns each wait on a queue into one for a count.

#ifndef PASSES_DMA_IN_ORDER_H_
#define PASSES_DMA_IN_ORDER_H_

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"
#include "passes/dma/callee.h"
#include "passes/dma/split.h"

namespace sluice::dma {

// Emits the calls that drive an engine.
class EngineCalls {
 public:
  virtual ~EngineCalls() = default;

  // Otherwise the program may have no state block, and `state` below means nothing.
  virtual bool NeedsState() const = 0;
  // Submits descriptor `number`, which is one part of `copy`.
  virtual void Submit(CallSite site, const View& state, const Expr& number, const Op& copy,
                      const Transfer& transfer) const = 0;
  // Waits for the first `count` descriptors of `submitted`. The result is 0, or the status with
  // which the program is to stop.
  virtual Expr Wait(CallSite site, const View& state, const Expr& count,
                    const Expr& submitted) const = 0;
};

absl::Status LowerInOrder(Module& module, const Target& target, const EngineCalls& calls);

}  // namespace sluice::dma

#endif  // PASSES_DMA_IN_ORDER_H_
