#include "plugins/sdk/plugin.h"

#include "backends/cortex_m/lower_dma.h"
#include "backends/cortex_m/qemu/run.h"
#include "backends/cortex_m/runtime/bitcode.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  const absl::string_view runtime = CortexMRuntimeBitcode();
  plugin.backends.push_back(
      {.name = "cortex-m",
       .lower_dma = cortex_m::LowerDma,
       .bitcode = {{runtime.data(), runtime.size()}},
       .run = cortex_m::Run,
       .backend_options = {{"dma_start_function", "The application's, to start a transfer."},
                           {"dma_wait_function", "The application's, to wait for one."},
                           {"qemu_board", "The board that `sluice run` emulates."}}});
}
