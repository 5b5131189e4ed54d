#include "backends/cortex_m/select/select.h"

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "backends/cortex_m/select/conv.h"
#include "backends/cortex_m/select/depthwise.h"
#include "backends/cortex_m/select/family.h"
#include "backends/portable/emit.h"
#include "backends/portable/kernels/constants.h"
#include "backends/portable/kernels_option.h"
#include "backends/portable/running_sums.h"
#include "backends/portable/select.h"
#include "core/ir/status_macros.h"
#include "core/tensor/formula.h"

namespace sluice::cortex_m {
namespace {

// With more, a sum of bytes could overflow.
constexpr int64_t kMaxTerms = 1 << 22;

bool IsInt8(const tensor::Tensor& tensor) { return tensor.element == ElementType::kI8; }

// For one result at a time, LLVM vectorises the portable kernel across its inputs, which is faster.
bool FillsLanes(int64_t results, Family family) { return family != Family::kHelium || results > 1; }

// Whether the portable kernel has a tuned twin that suits the operator.
bool HasTwin(const tensor::Binary& op, Family) {
  return IsInt8(op.output) && op.kind != tensor::Binary::Kind::kPrelu &&
         tensor::Collapsed(op).output.shape.size() <= portable::kImageRank;
}
bool HasTwin(const tensor::Pool& op, Family family) {
  const int64_t most = IsInt8(op.input) ? kMaxTerms : kMaxTerms >> 8;
  const int64_t pixels = op.columns.stride == 1 ? op.output.shape[2] : 1;
  return op.input.element != ElementType::kF32 && op.height * op.width <= most &&
         FillsLanes(pixels * op.input.shape[3], family);
}
bool HasTwin(const tensor::Reduce& op, Family family) {
  return IsInt8(op.output) && op.input.shape[1] <= kMaxTerms &&
         FillsLanes(op.input.shape[2], family);
}
bool HasTwin(const tensor::MatMul& op, Family) { return IsInt8(op.a); }
// Helium's floats flush denormals to zero, and it has no 64-bit lanes.
bool HasTwin(const tensor::Formula& op, Family) {
  const auto is_long = [](const tensor::Tensor& x) { return x.element == ElementType::kI64; };
  return !tensor::UsesFloats(op) && !is_long(op.output) && std::ranges::none_of(op.inputs, is_long);
}
bool HasTwin(const tensor::Softmax& op, Family) { return IsInt8(op.input); }
bool HasTwin(const tensor::Lookup& op, Family) { return ElementBytes(op.output.element) == 1; }

// Each overload returns false, having emitted nothing, if no tuned kernel suits the operator.
struct Selector {
  bool operator()(const tensor::Conv& op) const {
    return IsSingle(op) ? EmitSingle(op) : EmitConv(op, family, to);
  }
  bool operator()(const tensor::Depthwise& op) const {
    return IsSingle(op) ? EmitSingle(op) : EmitDepthwise(op, family, to);
  }

  template <typename Op>
  bool operator()(const Op& op) const {
    if constexpr (requires { HasTwin(op, family); }) {
      if (!HasTwin(op, family)) return false;
      portable::Destination twin = to;
      twin.speedup = family == Family::kHelium ? 6 : 1;
      portable::Emit(op, twin);
      return true;
    }
    return false;
  }

  // With one channel in and out, the two kinds of filter are the same.
  static bool IsSingle(const tensor::Filter& op) {
    return op.input.shape[3] == 1 && op.output.shape[3] == 1;
  }

  // Helium's depthwise kernel then fills its lanes only from neighbouring pixels.
  bool EmitSingle(const tensor::Filter& op) const {
    const tensor::Slide& along = op.input.shape[2] == 1 ? op.rows : op.columns;
    const bool is_sparse = family == Family::kHelium && along.stride > 1;
    return (!is_sparse && EmitDepthwise({op}, family, to)) || EmitConv({op}, family, to);
  }

  Family family;
  portable::Destination to;
};

}  // namespace

absl::Status Select(Module& module, PassContext& context) {
  SLUICE_ASSIGN_OR_RETURN(const bool is_tuned, portable::WantsTunedKernels(context));
  const Family family = is_tuned ? FamilyOf(context.target) : Family::kPortable;
  if (family == Family::kPortable) return portable::Select(module, context);
  const std::vector<std::string> pools = portable::ScalarPools(context.target);
  return portable::SelectAnyWith(
      module, [&](const tensor::AnyOperator& op, tensor::Emitter& layer) {
        if (portable::EmitRunningSums(op, context, layer)) return;
        if (std::visit(Selector{family, {layer, pools, NameOf(family)}}, op)) return;
        context.remarks.push_back({layer.location(), "no tuned kernel: it has the portable one",
                                   Remark::Kind::kFallback});
        portable::EmitKernel(op, pools, layer);
      });
}

}  // namespace sluice::cortex_m
