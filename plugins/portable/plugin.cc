#include "plugins/sdk/plugin.h"

#include "backends/portable/bitcode.h"
#include "backends/portable/select.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.backends.push_back(
      {.name = "portable", .select = portable::Select, .bitcode = portable::Bitcode()});
}
