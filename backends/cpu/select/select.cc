#include "backends/cpu/select/select.h"

#include <concepts>
#include <string>
#include <variant>
#include <vector>

#include "backends/cpu/select/elementwise.h"
#include "backends/cpu/select/family.h"
#include "backends/cpu/select/filters.h"
#include "backends/portable/emit.h"
#include "backends/portable/kernels_option.h"
#include "backends/portable/running_sums.h"
#include "backends/portable/select.h"
#include "core/ir/status_macros.h"

namespace sluice::cpu {
namespace {

template <typename Other>
bool Emit(const Other&, const Selection&) {
  return false;
}

// LLVM vectorises their portable kernels, so those are not reported as a fallback.
template <typename Op>
constexpr bool kOnlyMoves = std::same_as<Op, tensor::Rearrange> || std::same_as<Op, tensor::Pad> ||
                            std::same_as<Op, tensor::Concat> || std::same_as<Op, tensor::Gather>;

}  // namespace

absl::Status Select(Module& module, PassContext& context) {
  SLUICE_ASSIGN_OR_RETURN(const Family family, FamilyOf(context.target));
  SLUICE_ASSIGN_OR_RETURN(const bool is_tuned, portable::WantsTunedKernels(context));
  if (!is_tuned) return portable::Select(module, context);
  const std::vector<std::string> pools = portable::ScalarPools(context.target);
  return portable::SelectAnyWith(
      module, [&](const tensor::AnyOperator& op, tensor::Emitter& layer) {
        if (portable::EmitRunningSums(op, context, layer)) return;
        const Selection selection = {
            family, context.goals.optimize_memory, {layer, pools, family.name}};
        if (std::visit([&](const auto& typed) { return Emit(typed, selection); }, op)) return;
        if (!std::visit([]<typename Op>(const Op&) { return kOnlyMoves<Op>; }, op)) {
          context.remarks.push_back({layer.location(), "no tuned kernel: it has the portable one",
                                     Remark::Kind::kFallback});
        }
        std::visit(
            [&](const auto& typed) { portable::Emit(typed, selection.ForPortableKernels()); }, op);
      });
}

}  // namespace sluice::cpu
