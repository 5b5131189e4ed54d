#include "plugins/sdk/plugin.h"

#include <utility>

#include "absl/strings/string_view.h"
#include "backends/arithmetic/builtins_32.h"
#include "backends/arithmetic/builtins_64.h"
#include "backends/portable/bitcode.h"
#include "backends/portable/select.h"
#include "passes/dma/application.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  Backend backend = {.name = "portable",
                     .select = portable::Select,
                     .lower_dma = dma::LowerToApplicationFunctions,
                     .bitcode = portable::Bitcode()};
  for (const absl::string_view bitcode : {ArithmeticBuiltins32(), ArithmeticBuiltins64()}) {
    backend.bitcode.emplace_back(bitcode.data(), bitcode.size());
  }
  dma::AcceptApplicationFunctions(backend);
  plugin.backends.push_back(std::move(backend));
}
