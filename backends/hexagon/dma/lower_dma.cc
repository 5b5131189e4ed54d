#include "backends/hexagon/dma/lower_dma.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "backends/hexagon/runtime/ring.h"
#include "core/ir/integers.h"
#include "core/ir/status_macros.h"
#include "passes/dma/lower.h"

namespace sluice::hexagon {
namespace {

constexpr int64_t kMax16Bits = 0xFFFF;
constexpr int64_t kMax24Bits = 0xFFFFFF;

template <typename... Text>
absl::Status EngineError(const Target& target, const Text&... text) {
  return absl::InvalidArgumentError(absl::StrCat("target ", target.name, ": DMA engine ",
                                                 target.dma_engines[0].name, ": ", text...));
}

// An engine that is never used may have its state out of its reach.
absl::Status CheckStatePool(const Target& target, bool is_used) {
  const Pool* pool = target.FindPool(target.dma_engines[0].state_pool);
  if (pool == nullptr || (pool->dma.read == pool->dma.write && (pool->dma.read || !is_used)))
    return absl::OkStatus();
  return EngineError(target, "it reads its descriptors and writes them back, so its state_pool, ",
                     pool->name, ", needs `dma: READ_WRITE`");
}

// A description may narrow the engine's limits. Wider ones would be truncated in a descriptor.
absl::Status CheckEngine(const Target& target, const DmaEngine& engine) {
  const auto error = [&](const auto&... text) { return EngineError(target, text...); };
  if (engine.ring_descriptors < 2 || !IsPowerOfTwo(engine.ring_descriptors)) {
    return error("ring_descriptors must be a power of two, and at least 2");
  }
  constexpr int64_t kBytes = sizeof(Descriptor);
  if (engine.state_bytes / kBytes < engine.ring_descriptors || engine.state_align % kBytes != 0) {
    return error("state_bytes must be ", kBytes,
                 " for each descriptor of the ring, and state_align a multiple of that");
  }
  struct Limit {
    const char* name;
    int64_t value;
    int64_t most;
  };
  const int64_t row_field = HasWideDescriptors(target) ? kMax24Bits : kMax16Bits;
  for (const Limit& limit : {Limit{"max_length", engine.max_length, kMax24Bits},
                             Limit{"max_width", engine.max_width, row_field},
                             Limit{"max_rows", engine.max_rows, kMax16Bits},
                             Limit{"max_stride", engine.max_stride, row_field}}) {
    if (limit.value < 1 || limit.value > limit.most) {
      return error(limit.name, " must be from 1 to ", limit.most, " on ", target.cpu);
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool HasWideDescriptors(const Target& target) {
  int version = 0;
  return absl::SimpleAtoi(absl::StripPrefix(target.cpu, "hexagonv"), &version) && version >= 75;
}

absl::Status LowerDma(Module& module, PassContext& context) {
  const Target& target = context.target;
  dma::Runtime runtime = {"sluice_dma_1d", "sluice_dma_2d", "sluice_dma_wait"};
  if (!target.dma_engines.empty()) {
    SLUICE_RETURN_IF_ERROR(CheckEngine(target, target.dma_engines[0]));
    runtime.constants = {target.dma_engines[0].ring_descriptors, HasWideDescriptors(target)};
  }
  SLUICE_RETURN_IF_ERROR(dma::LowerCopies(module, target, runtime));
  if (target.dma_engines.empty()) return absl::OkStatus();
  const auto waits = [&](const Extern& callee) {
    return callee.attributes.String(attr::kKernel) == runtime.wait;
  };
  return CheckStatePool(target, std::ranges::any_of(module.externs, waits));
}

}  // namespace sluice::hexagon
