#include "plugins/sdk/plugin.h"

#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "backends/cpu/kernels/avx2_bitcode.h"
#include "backends/cpu/kernels/neon_bitcode.h"
#include "backends/cpu/kernels/vnni_bitcode.h"
#include "backends/cpu/run/run.h"
#include "backends/cpu/run/this_machine.h"
#include "backends/cpu/select/family.h"
#include "backends/cpu/select/select.h"
#include "backends/portable/bitcode.h"
#include "backends/portable/kernels_option.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  Backend backend = {.name = "cpu",
                     .select = cpu::Select,
                     .bitcode = portable::Bitcode(),
                     .run = cpu::Run,
                     .options = {{portable::kKernelsOption, portable::KernelsHelp()}},
                     .backend_options = {{std::string(cpu::kFamilyOption),
                                          "The kernels' instructions: avx2, vnni or neon."}},
                     .times_runs = true};
  for (const absl::string_view bitcode :
       {Avx2KernelBitcode(), VnniKernelBitcode(), NeonKernelBitcode()}) {
    backend.bitcode.emplace_back(bitcode.data(), bitcode.size());
  }
  plugin.backends.push_back(std::move(backend));
  plugin.targets.push_back({"native", cpu::NativeDescription()});
}
