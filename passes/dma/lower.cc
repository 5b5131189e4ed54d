#include "passes/dma/lower.h"

#include "passes/dma/callee.h"
#include "passes/dma/in_order.h"
#include "passes/dma/split.h"

namespace sluice::dma {
namespace {

using Copy1d = void(View state, Expr number, View source, Expr source_offset, View destination,
                    Expr destination_offset, Expr bytes);
using Copy2d = void(View state, Expr number, View source, Expr source_offset, View destination,
                    Expr destination_offset, Expr width, Expr rows, Expr source_stride,
                    Expr destination_stride);
using WaitForCount = Expr(View state, Expr count, Expr submitted);

class RuntimeCalls : public EngineCalls {
 public:
  explicit RuntimeCalls(const Runtime& runtime)
      : copy_1d_("dma_1d", InBitcode(runtime.copy_1d, runtime.constants)),
        copy_2d_("dma_2d", InBitcode(runtime.copy_2d, runtime.constants)),
        wait_("dma_wait", InBitcode(runtime.wait, runtime.constants)) {}

  bool NeedsState() const override { return true; }

  void Submit(CallSite site, const View& state, const Expr& number, const Op& copy,
              const Transfer& transfer) const override {
    const auto& [offset, width, rows, stride] = transfer;
    if (rows.Is(1)) {
      copy_1d_.Call(site, state, number, copy.views[0], offset.source, copy.views[1],
                    offset.destination, width);
    } else {
      copy_2d_.Call(site, state, number, copy.views[0], offset.source, copy.views[1],
                    offset.destination, width, rows, stride.source, stride.destination);
    }
  }

  Expr Wait(CallSite site, const View& state, const Expr& count,
            const Expr& submitted) const override {
    return wait_.Call(site, state, count, submitted);
  }

 private:
  Callee<Copy1d> copy_1d_;
  Callee<Copy2d> copy_2d_;
  Callee<WaitForCount> wait_;
};

}  // namespace

absl::Status LowerCopies(Module& module, const Target& target, const Runtime& runtime) {
  return LowerInOrder(module, target, RuntimeCalls(runtime));
}

}  // namespace sluice::dma
