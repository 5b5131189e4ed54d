#include "plugins/sdk/plugin.h"

#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "backends/hexagon/dma/lower_dma.h"
#include "backends/hexagon/kernels/bitcode.h"
#include "backends/hexagon/runtime/bitcode.h"
#include "backends/hexagon/select/select.h"
#include "backends/hexagon/sim/core_model.h"
#include "backends/hexagon/sim/simulator.h"
#include "backends/portable/bitcode.h"
#include "backends/portable/kernels_option.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  Backend backend = {.name = "hexagon",
                     .select = hexagon::Select,
                     .lower_dma = hexagon::LowerDma,
                     .bitcode = portable::Bitcode(),
                     .run = hexagon::Simulate};
  for (const absl::string_view bitcode : {HexagonKernelBitcode(), HexagonRuntimeBitcode()}) {
    backend.bitcode.emplace_back(bitcode.data(), bitcode.size());
  }
  backend.options[portable::kKernelsOption] = portable::KernelsHelp("hvx");
  backend.options[std::string(hexagon::kEstimatesOption)] =
      "Any value adds a remark with the terms of each kernel's estimate. Not stable.";
  backend.backend_options = hexagon::sim::CoreOptions();
  plugin.backends.push_back(std::move(backend));
}
