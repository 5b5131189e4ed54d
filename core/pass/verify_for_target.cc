#include "core/pass/verify_for_target.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ops.h"
#include "core/pass/verify_grids.h"
#include "core/support/suggest.h"

namespace sluice {
namespace {

absl::Status VerifyPools(const Module& module, const Target& target) {
  const Function& function = module.function;
  absl::Status status;
  const auto verify = [&](const std::string& pool, Location location) {
    if (!status.ok() || pool.empty() || target.FindPool(pool) != nullptr) return;
    status = ErrorAt(module, location,
                     absl::StrCat("on the target '", target.name,
                                  "': ", UnknownName("pool", pool, NamesOf(target.pools))));
  };
  for (const Param& param : function.params) {
    if (function.IsBuffer(param.value)) verify(function.TypeOf(param.value).pool, param.location);
  }
  Walk(function.body, [&](const Op& op) {
    if (op.kind != OpKind::kAlloc && op.kind != OpKind::kConstant) return;
    verify(function.TypeOf(op.results[0]).pool, op.location);
    for (const std::string& pool : op.attributes.Strings(attr::kPools)) verify(pool, op.location);
  });
  return status;
}

// It is one block, which the core resets.
absl::Status VerifyState(const Module& module, const Target& target) {
  const Pool* state_pool = nullptr;
  for (const Param& param : module.function.params) {
    if (!param.attributes.Has(attr::kState)) continue;
    const auto refuse = [&](const auto&... text) {
      return ErrorAt(module, param.location, absl::StrCat(text...));
    };
    if (target.HasDevice()) return refuse(target.name, " has no state; use a plain 'inout'");
    const std::string& name = module.function.TypeOf(param.value).pool;
    const Pool* pool = name.empty() ? &target.MainPool() : target.FindPool(name);
    if (!pool->core.write) return refuse("state cannot be in ", name, ": the core cannot write it");
    if (state_pool != nullptr && pool != state_pool) {
      return refuse("all state must be in one pool, but this is in ", pool->name,
                    " and the rest in ", state_pool->name);
    }
    state_pool = pool;
  }
  return absl::OkStatus();
}

absl::Status VerifyQueue(const Module& module, const Target& target, const Op& op) {
  const int64_t queues = target.dma_engines.empty() ? 0 : target.dma_engines[0].queues;
  if (!UsesQueue(op) || queues == 0 || QueueOf(op) < queues) return absl::OkStatus();
  return ErrorAt(module, op.location,
                 absl::StrCat("there is no queue q", QueueOf(op), ": ", target.name, " has only ",
                              queues == 1 ? "q0" : absl::StrCat("q0 to q", queues - 1)));
}

absl::Status VerifySwizzle(const Module& module, const Target& target, const Op& op) {
  if (op.kind != OpKind::kAlloc && op.kind != OpKind::kConstant) return absl::OkStatus();
  const BufferType& type = module.function.TypeOf(op.results[0]);
  if (type.swizzle == 0) return absl::OkStatus();
  if (!target.HasDevice()) {
    return ErrorAt(module, op.location, absl::StrCat(target.name, " has no swizzled buffers"));
  }
  if (type.pool == target.FastPool().name) return absl::OkStatus();
  return ErrorAt(module, op.location,
                 absl::StrCat("a swizzled buffer must name the pool ", target.FastPool().name));
}

}  // namespace

absl::Status VerifyForTarget(const Module& module, const Target& target) {
  absl::Status status = VerifyPools(module, target);
  if (status.ok()) status = VerifyState(module, target);
  Walk(module.function.body, [&](const Op& op) {
    if (status.ok()) status = VerifyQueue(module, target, op);
    if (status.ok()) status = VerifySwizzle(module, target, op);
  });
  return status.ok() && target.HasDevice() ? VerifyGrids(module, target) : status;
}

}  // namespace sluice
