#include "plugins/sdk/plugin.h"

#include "passes/fuse/fuse.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.passes.push_back({.name = "fuse",
                           .help = "Folds padding, clamps and reshapes into the operators nearby.",
                           .run = Fuse});
}
