// A DMA target on the C++ SDK: a machine description, a lowering of copies to its runtime, and a
// way to run. It has no `select`, so it computes with the portable kernels.

#include <string>

#include "backends/host/run.h"
#include "description.h"
#include "passes/dma/lower.h"
#include "plugins/sdk/plugin.h"
#include "runtime.h"

namespace sluice {
namespace {

absl::Status LowerDma(Module& module, PassContext& context) {
  return dma::LowerCopies(module, context.target, {.copy_1d = "toy_copy", .wait = "toy_wait"});
}

}  // namespace

void sdk::RegisterPlugin(Plugin& plugin) {
  plugin.targets.push_back({.name = "toy", .textproto = std::string(ToyDescription())});
  plugin.backends.push_back({.name = "toy",
                             .lower_dma = LowerDma,
                             .bitcode = {{ToyRuntime().data(), ToyRuntime().size()}},
                             .run = host::Run});
}

}  // namespace sluice
