#include "plugins/sdk/plugin.h"

#include "passes/pipeline/insert_barriers.h"
#include "passes/pipeline/insert_waits.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/prefetch.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  plugin.passes.push_back(
      {.name = "pipeline",
       .help = "Expands scheduled loops, with async copies and versioned buffers.",
       .run = PipelineLoops});
  plugin.passes.push_back({.name = "prefetch",
                           .help = "Starts straight-line copies early, within the pools' capacity.",
                           .run = Prefetch});
  plugin.passes.push_back({.name = "insert-waits",
                           .help = "Places the waits that those async copies need.",
                           .run = InsertWaits});
  plugin.passes.push_back({.name = "insert-barriers",
                           .help = "Places the barriers that the threads of a block need.",
                           .run = InsertBarriers});
}
