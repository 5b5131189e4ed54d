#include "plugins/sdk/plugin.h"

#include <utility>

#include "absl/strings/string_view.h"
#include "backends/cortex_m/kernels/dsp_bitcode.h"
#include "backends/cortex_m/kernels/helium_bitcode.h"
#include "backends/cortex_m/lower_dma.h"
#include "backends/cortex_m/qemu/run.h"
#include "backends/cortex_m/runtime/bitcode.h"
#include "backends/cortex_m/select/select.h"
#include "backends/portable/bitcode.h"
#include "backends/portable/kernels_option.h"
#include "passes/dma/application.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  Backend backend = {.name = "cortex-m",
                     .select = cortex_m::Select,
                     .lower_dma = cortex_m::LowerDma,
                     .bitcode = portable::Bitcode(),
                     .run = cortex_m::Run,
                     .options = {{portable::kKernelsOption, portable::KernelsHelp()}},
                     .backend_options = {{"qemu_board", "The board that `sluice run` emulates."}}};
  for (const absl::string_view bitcode :
       {DspKernelBitcode(), HeliumKernelBitcode(), CortexMRuntimeBitcode()}) {
    backend.bitcode.emplace_back(bitcode.data(), bitcode.size());
  }
  dma::AcceptApplicationFunctions(backend);
  plugin.backends.push_back(std::move(backend));
}
