#include "plugins/sdk/plugin.h"

#include "backends/host/run.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.backends.push_back({.name = "host", .run = host::Run});
}
