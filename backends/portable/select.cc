#include "backends/portable/select.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "backends/portable/emit.h"
#include "backends/portable/merge_constants.h"
#include "backends/portable/running_sums.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/tensor/codec.h"

namespace sluice::portable {
namespace {

using EmitFunction = absl::FunctionRef<void(const tensor::Operator&, tensor::Emitter&)>;

absl::Status SelectIn(Region& region, Module& module, const tensor::Decoder& decoder,
                      EmitFunction emit) {
  std::vector<Op> ops;
  for (Op& op : region.ops) {
    if (tensor::IsTensorOp(op)) {
      SLUICE_ASSIGN_OR_RETURN(const tensor::Operator decoded, decoder.Decode(op));
      tensor::Emitter emitter(module, ops, op.location, op.attributes.Int(attr::kLayer));
      emit(decoded, emitter);
      continue;
    }
    for (Region& inner : op.regions) SLUICE_RETURN_IF_ERROR(SelectIn(inner, module, decoder, emit));
    ops.push_back(std::move(op));
  }
  region.ops = std::move(ops);
  return absl::OkStatus();
}

}  // namespace

void EmitKernel(const tensor::Operator& op, const std::vector<std::string>& pools,
                tensor::Emitter& emitter) {
  std::visit([&](const auto& typed) { Emit(typed, {emitter, pools}); }, op);
}

absl::Status SelectWith(Module& module, EmitFunction emit) {
  const bool is_model = std::ranges::any_of(module.function.body.ops, tensor::IsTensorOp);
  const tensor::Decoder decoder(module);
  SLUICE_RETURN_IF_ERROR(SelectIn(module.function.body, module, decoder, emit));
  RemoveUnused(module);
  if (is_model) MergeEqualConstants(module);
  return absl::OkStatus();
}

std::vector<std::string> ScalarPools(const Target& target) {
  std::vector<std::string> pools;
  for (const Pool& pool : target.pools) {
    if (pool.scalar_access_cycles == 0) pools.push_back(pool.name);
  }
  if (pools.size() == target.pools.size()) pools.clear();
  return pools;
}

absl::Status Select(Module& module, PassContext& context) {
  const std::vector<std::string> pools = ScalarPools(context.target);
  return SelectWith(module, [&](const tensor::Operator& op, tensor::Emitter& emitter) {
    if (!EmitRunningSums(op, context, emitter)) EmitKernel(op, pools, emitter);
  });
}

}  // namespace sluice::portable
