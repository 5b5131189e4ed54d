#include "plugins/sdk/plugin.h"

#include <string>

#include "passes/memory/pack/algorithms.h"
#include "passes/memory/plan/plan_memory.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.passes.push_back(
      {.name = "plan-memory",
       .help = "Gives every buffer and constant a pool and an offset.",
       .run = memory::PlanMemory,
       .options = {{std::string(memory::kAlgorithmOption), "The packing algorithm."}}});
  for (const pack::NamedAlgorithm& algorithm : pack::kAlgorithms) {
    plugin.packers.push_back(
        {std::string(algorithm.name), std::string(algorithm.help), algorithm.run});
  }
}
