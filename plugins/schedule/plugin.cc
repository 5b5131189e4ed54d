#include "plugins/sdk/plugin.h"

#include "passes/schedule/schedule.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.passes.push_back({.name = "schedule",
                           .help = "Chooses a stage and a cluster for each op of a loop.",
                           .run = ScheduleLoops});
}
