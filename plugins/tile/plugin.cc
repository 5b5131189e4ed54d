#include "plugins/sdk/plugin.h"

#include "passes/planner/shrink.h"
#include "passes/planner/tile.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.passes.push_back(
      {.name = "shrink",
       .help = "Plans calls for the least memory, in groups and over their operands.",
       .run = planner::Shrink});
  plugin.passes.push_back(
      {.name = "tile",
       .help = "Keeps tensors in the fast pool, or streams them through it in tiles.",
       .run = planner::Tile});
}
