#include "backends/cortex_m/select/select.h"

#include <string>
#include <variant>
#include <vector>

#include "backends/cortex_m/select/conv.h"
#include "backends/cortex_m/select/depthwise.h"
#include "backends/cortex_m/select/family.h"
#include "backends/portable/emit.h"
#include "backends/portable/kernels/constants.h"
#include "backends/portable/select.h"

namespace sluice::cortex_m {
namespace {

// With more, a sum of bytes could overflow.
constexpr int64_t kMaxTerms = 1 << 22;

bool IsInt8(const tensor::Tensor& tensor) { return tensor.element == ElementType::kI8; }

// Whether the portable kernel has a tuned twin.
bool HasTwin(const tensor::Binary& op) {
  return IsInt8(op.output) && op.kind != tensor::Binary::Kind::kPrelu &&
         tensor::Collapsed(op).output.shape.size() <= portable::kImageRank;
}
bool HasTwin(const tensor::Pool& op) {
  return IsInt8(op.input) && op.height * op.width <= kMaxTerms;
}
bool HasTwin(const tensor::Reduce& op) {
  return IsInt8(op.output) && op.input.shape[1] <= kMaxTerms;
}
bool HasTwin(const tensor::Softmax& op) { return IsInt8(op.input); }
bool HasTwin(const tensor::Lookup& op) { return ElementBytes(op.output.element) == 1; }

// Each overload returns false, having emitted nothing, if no tuned kernel suits the operator.
struct Selector {
  bool operator()(const tensor::Conv& op) const {
    // With one channel in and out, the two kinds of filter are the same.
    const bool is_single = op.input.shape[3] == 1 && op.output.shape[3] == 1;
    return (is_single && EmitDepthwise({op}, family, to)) || EmitConv(op, family, to);
  }
  bool operator()(const tensor::Depthwise& op) const { return EmitDepthwise(op, family, to); }

  template <typename Op>
  bool operator()(const Op& op) const {
    if constexpr (requires { HasTwin(op); }) {
      if (!HasTwin(op)) return false;
      portable::Destination twin = to;
      twin.speedup = family == Family::kHelium ? 6 : 1;
      portable::Emit(op, twin);
      return true;
    }
    return false;
  }

  Family family;
  portable::Destination to;
};

}  // namespace

absl::Status Select(Module& module, PassContext& context) {
  const auto option = context.options.find(std::string(kKernelsOption));
  const std::string kernels = option == context.options.end() ? "tuned" : option->second;
  if (kernels != "tuned" && kernels != "portable") {
    return absl::InvalidArgumentError("select.kernels is 'tuned' or 'portable', not '" + kernels +
                                      "'");
  }
  const Family family = kernels == "tuned" ? FamilyOf(context.target) : Family::kPortable;
  if (family == Family::kPortable) return portable::Select(module, context);
  const std::vector<std::string> pools = portable::ScalarPools(context.target);
  return portable::SelectWith(module, [&](const tensor::Operator& op, tensor::Emitter& layer) {
    if (std::visit(Selector{family, {layer, pools, NameOf(family)}}, op)) return;
    context.remarks.push_back(
        {layer.location(), "no tuned kernel: it has the portable one", Remark::Kind::kFallback});
    portable::EmitKernel(op, pools, layer);
  });
}

}  // namespace sluice::cortex_m
