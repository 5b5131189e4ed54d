// A house rule as a plugin: loops are double-buffered unless they say otherwise.

#include <cstdint>

#include "absl/status/status.h"
#include "core/ir/ops.h"
#include "plugins/sdk/plugin.h"

namespace sluice {
namespace {

absl::Status DoubleBuffer(Module& module, PassContext& context) {
  WalkMutable(module.function.body, [&](Op& op) {
    if (op.kind != OpKind::kFor || op.attributes.Has(attr::kNumStages)) return;
    op.attributes.Set(attr::kNumStages, int64_t{2});
    context.remarks.push_back({op.location, "set to two stages"});
  });
  return absl::OkStatus();
}

}  // namespace

void sdk::RegisterPlugin(Plugin& plugin) {
  plugin.passes.push_back({.name = "double-buffer",
                           .help = "Gives two stages to loops that name no depth.",
                           .run = DoubleBuffer,
                           .before = "schedule",
                           .values = ValueEffect::kKept});
}

}  // namespace sluice
