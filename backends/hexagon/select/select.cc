#include "backends/hexagon/select/select.h"

#include <optional>
#include <string>
#include <variant>

#include "backends/hexagon/select/arg_max.h"
#include "backends/hexagon/select/conv.h"
#include "backends/hexagon/select/depthwise.h"
#include "backends/hexagon/select/elementwise.h"
#include "backends/hexagon/select/floats.h"
#include "backends/hexagon/select/formula.h"
#include "backends/hexagon/select/gather.h"
#include "backends/hexagon/select/join.h"
#include "backends/hexagon/select/pool.h"
#include "backends/hexagon/select/resize.h"
#include "backends/hexagon/select/signals.h"
#include "backends/hexagon/select/softmax.h"
#include "backends/portable/kernels_option.h"
#include "backends/portable/select.h"
#include "core/ir/status_macros.h"

namespace sluice::hexagon {
namespace {

template <typename Op, typename Emit>
bool EmitEitherWay(const Emit& emit, const Op& op, Emitter& emitter) {
  const std::optional<Op> as_row = TransposedToRow(op, emitter.context());
  return (as_row && emit(*as_row, emitter)) || emit(op, emitter);
}

// Each overload returns false, having emitted no call, if no HVX kernel suits the operator.
class Selector {
 public:
  Selector(const Module& module, const PassContext& context)
      : convs_(context),
        memory_(MemoryOf(module, context)),
        saves_memory_(context.goals.optimize_memory) {}

  const Memory& memory() const { return memory_; }

  bool Emit(const tensor::Conv& op, Emitter& emitter) { return convs_.Emit(op, emitter); }
  bool Emit(const tensor::Depthwise& op, Emitter& emitter) {
    const bool spares_copy = saves_memory_ && op.Multiplier() > 1;
    return (!spares_copy && EmitEitherWay(EmitDepthwise, op, emitter)) || convs_.Emit(op, emitter);
  }
  bool Emit(const tensor::Binary& op, Emitter& emitter) { return EmitBinary(op, emitter); }
  bool Emit(const tensor::Lookup& op, Emitter& emitter) { return EmitLookup(op, emitter); }
  bool Emit(const tensor::Quantize& op, Emitter& emitter) { return EmitQuantize(op, emitter); }
  bool Emit(const tensor::Pool& op, Emitter& emitter) {
    return EmitEitherWay(EmitPool, op, emitter);
  }
  bool Emit(const tensor::Reduce& op, Emitter& emitter) {
    return op.kind == tensor::Reduce::Kind::kArgMax ? EmitArgMax(op, emitter)
                                                    : EmitReduce(op, emitter);
  }
  bool Emit(const tensor::Softmax& op, Emitter& emitter) { return EmitSoftmax(op, emitter); }
  bool Emit(const tensor::Rearrange& op, Emitter& emitter) { return EmitRearrange(op, emitter); }
  bool Emit(const tensor::Pad& op, Emitter& emitter) { return EmitPad(op, emitter); }
  bool Emit(const tensor::Concat& op, Emitter& emitter) { return EmitConcat(op, emitter); }
  bool Emit(const tensor::Resize& op, Emitter& emitter) {
    return EmitEitherWay(EmitResize, op, emitter);
  }
  bool Emit(const tensor::MatMul& op, Emitter& emitter) { return convs_.Emit(op, emitter); }
  bool Emit(const tensor::Formula& op, Emitter& emitter) { return EmitFormula(op, emitter); }
  // Its rows are copied by DMA, which no kernel would beat.
  bool Emit(const tensor::Gather& op, Emitter& emitter) {
    portable::EmitKernel(op, portable::ScalarPools(emitter.context().target), emitter);
    return true;
  }

 private:
  ConvSelector convs_;
  Memory memory_;
  bool saves_memory_;
};

void EmitBest(const tensor::AnyOperator& op, tensor::Emitter& layer, Selector& selector,
              PassContext& context) {
  Emitter emitter(layer, context, selector.memory());
  const auto emit = [&](const auto& typed) { return selector.Emit(typed, emitter); };
  if (std::visit(emit, op)) return;
  context.remarks.push_back(
      {layer.location(),
       "no HVX kernel: the portable one computes from " + context.target.MainPool().name,
       Remark::Kind::kFallback});
  portable::EmitKernel(op, portable::ScalarPools(context.target), layer);
}

// The context is a copy, so that the remarks go nowhere.
absl::Status SelectAsIfQuantised(Module& module, PassContext context) {
  Selector selector(module, context);
  return portable::SelectAnyWith(module,
                                 [&](const tensor::AnyOperator& op, tensor::Emitter& layer) {
                                   EmitBest(Quantised(op, layer), layer, selector, context);
                                 });
}

}  // namespace

absl::Status Select(Module& module, PassContext& context) {
  SLUICE_ASSIGN_OR_RETURN(const bool is_tuned, portable::WantsTunedKernels(context, "hvx"));
  if (!is_tuned) {
    return portable::SelectAnyWith(
        module, [&](const tensor::AnyOperator& op, tensor::Emitter& layer) {
          portable::EmitKernel(op, portable::ScalarPools(context.target), layer);
        });
  }
  Module quantised = module;
  bool has_floats = false;
  Selector selector(module, context);
  SLUICE_RETURN_IF_ERROR(
      portable::SelectAnyWith(module, [&](const tensor::AnyOperator& op, tensor::Emitter& layer) {
        has_floats |= HasQuantisedForm(op);
        EmitBest(op, layer, selector, context);
      }));
  // The estimate is only for a warning, so its failure is ignored.
  if (has_floats && SelectAsIfQuantised(quantised, context).ok()) {
    WarnOfFloats(module, quantised, context);
  }
  return absl::OkStatus();
}

}  // namespace sluice::hexagon
