#include "plugins/sdk/plugin.h"

#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "backends/cuda/lower.h"
#include "backends/cuda/run.h"
#include "backends/cuda/runtime/gpu_bitcode.h"
#include "backends/cuda/runtime/host_bitcode.h"
#include "backends/cuda/runtime/prelude.h"

void sluice::sdk::RegisterPlugin(Plugin& plugin) {
  Backend backend = {.name = "cuda",
                     .select = cuda::RefuseModels,
                     .lower_dma = cuda::Lower,
                     .run = cuda::Run,
                     .prelude = std::string(CudaPrelude()),
                     .has_device = cuda::HasGpu};
  // The host's would suit the GPU too, so it comes last.
  for (const absl::string_view bitcode : {CudaGpuBitcode(), CudaHostBitcode()}) {
    backend.bitcode.emplace_back(bitcode.data(), bitcode.size());
  }
  plugin.backends.push_back(std::move(backend));
}
