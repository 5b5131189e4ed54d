#include "backends/cortex_m/lower_dma.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/cortex_m/runtime/pl081.h"
#include "core/ir/build.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "passes/dma/application.h"
#include "passes/dma/lower.h"

namespace sluice::cortex_m {
namespace {

using Ops = std::vector<Op>;

template <typename... Text>
absl::Status TargetError(const Target& target, const Text&... text) {
  return absl::InvalidArgumentError(absl::StrCat("target ", target.name, ": ", text...));
}

// Empty unless `op` calls a function of the backend's.
std::string KernelOf(const Module& module, const Op& op) {
  if (op.kind != OpKind::kCall) return "";
  return module.FindExtern(op.name)->attributes.String(attr::kKernel);
}

// Declares a function of the bitcode that takes one address.
Extern DeclareKernel(Module& module, Extern declaration, const char* kernel) {
  declaration.params = {{.kind = ExternParam::Kind::kAddress}};
  declaration.attributes.Set(attr::kKernel, kernel);
  declaration.name = module.AddExtern(declaration);
  return declaration;
}

int64_t ItemsPerDescriptor(const DmaEngine& engine) {
  return RoundUp(engine.max_length, kMaxTransferCount) / kMaxTransferCount;
}

absl::Status CheckPl081(const Target& target, const DmaEngine& engine) {
  const auto error = [&](const auto&... text) {
    return TargetError(target, "DMA engine ", engine.name, ": ", text...);
  };
  constexpr int64_t kMaxLength = int64_t{kMaxTransferCount} * kMaxTransferBytes;
  if (engine.max_length > kMaxLength || engine.max_rows != 1) {
    return error("a PL081 has max_rows: 1, and a max_length of at most ", kMaxLength);
  }
  const int64_t state_bytes =
      sizeof(Progress) + engine.ring_descriptors * ItemsPerDescriptor(engine) * sizeof(Item);
  if (!IsPowerOfTwo(engine.ring_descriptors))
    return error("ring_descriptors must be a power of two");
  if (engine.state_bytes < state_bytes || engine.state_align < alignof(Item)) {
    return error("this ring needs state_bytes: ", state_bytes, " and state_align: ", alignof(Item));
  }
  if (!target.FindPool(engine.state_pool)->dma.read) return error("it cannot read its state_pool");
  if (engine.base_address <= 0 || engine.base_address > UINT32_MAX ||
      engine.base_address % 4 != 0) {
    return error("base_address must be the address of a PL081; for another controller, set the ",
                 "backend options ", dma::kStartOption, " and ", dma::kWaitOption);
  }
  if (engine.channel < 0 || engine.channel >= kMaxChannels) {
    return error("channel must be from 0 to ", kMaxChannels - 1);
  }
  return absl::OkStatus();
}

// Starts the gathered descriptors just before the next kernel, so that each list is as long as it
// can be and still overlaps the compute.
class StartInserter {
 public:
  StartInserter(const Module& module, const dma::Runtime& runtime, Op start)
      : module_(module), runtime_(runtime), start_(std::move(start)) {}

  void Insert(Region& region, bool gathered) const {
    Ops ops;
    for (Op& op : region.ops) {
      if (Contains(op, /*copy=*/true)) {
        for (Region& inner : op.regions) Insert(inner, gathered || op.kind == OpKind::kFor);
        gathered = true;
      } else if (gathered && Contains(op, /*copy=*/false)) {
        ops.push_back(start_);
        gathered = false;
      }
      ops.push_back(std::move(op));
    }
    region.ops = std::move(ops);
  }

 private:
  // Whether `op` is or holds a call that submits a copy, or else one that computes.
  bool Contains(const Op& op, bool copy) const {
    if (op.kind == OpKind::kCall) {
      const std::string kernel = KernelOf(module_, op);
      return kernel != runtime_.wait && (kernel == runtime_.copy_1d) == copy;
    }
    return std::ranges::any_of(op.regions, [&](const Region& region) {
      return std::ranges::any_of(region.ops,
                                 [&](const Op& inner) { return Contains(inner, copy); });
    });
  }

  const Module& module_;
  const dma::Runtime& runtime_;
  const Op start_;
};

absl::Status LowerToPl081(Module& module, const Target& target) {
  const DmaEngine& engine = target.dma_engines[0];
  SLUICE_RETURN_IF_ERROR(CheckPl081(target, engine));
  const dma::Runtime runtime = {
      .copy_1d = "sluice_pl081_copy",
      .wait = "sluice_pl081_wait",
      .constants = {static_cast<int32_t>(engine.base_address), engine.channel,
                    engine.ring_descriptors, ItemsPerDescriptor(engine)}};
  SLUICE_RETURN_IF_ERROR(dma::LowerCopies(module, target, runtime));
  const auto submits = [&](const Extern& callee) {
    return callee.attributes.String(attr::kKernel) == runtime.copy_1d;
  };
  if (std::ranges::none_of(module.externs, submits)) return absl::OkStatus();
  if (MostTasks(module.function) > 1)
    return TargetError(target, "several threads cannot share the one channel of a PL081");

  Ops& ops = module.function.body.ops;
  const auto state =
      std::ranges::find_if(ops, [](const Op& op) { return op.attributes.Has(attr::kDmaState); });
  if (state == ops.end())
    return absl::InvalidArgumentError("the DMA state block must not be in a loop or a branch");
  const auto call = [&](const char* name, const char* kernel) {
    Extern declaration = {.name = name};
    declaration.attributes.Set(attr::kConstants, runtime.constants);
    return MakeCall(DeclareKernel(module, declaration, kernel),
                    {WholeView(module.function, state->results[0], Mode::kIn)}, {},
                    state->location);
  };
  Op reset = call("dma_reset", "sluice_pl081_reset");
  const StartInserter inserter(module, runtime, call("dma_start", "sluice_pl081_start"));
  ops.insert(state + 1, std::move(reset));
  inserter.Insert(module.function.body, /*gathered=*/false);
  return absl::OkStatus();
}

}  // namespace

absl::Status LowerDma(Module& module, PassContext& context) {
  if (dma::NamesApplicationFunctions(context.target)) {
    return dma::LowerToApplicationFunctions(module, context);
  }
  if (context.target.dma_engines.empty()) return absl::OkStatus();
  return LowerToPl081(module, context.target);
}

}  // namespace sluice::cortex_m
