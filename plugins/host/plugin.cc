#include "plugins/sdk/plugin.h"

#include <utility>

#include "backends/host/run.h"
#include "passes/dma/application.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  Backend backend = {
      .name = "host", .lower_dma = dma::LowerToApplicationFunctions, .run = host::Run};
  dma::AcceptApplicationFunctions(backend);
  plugin.backends.push_back(std::move(backend));
}
