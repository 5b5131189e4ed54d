#include "backends/hexagon/sim/layout.h"

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "backends/hexagon/sim/harness.h"
#include "backends/hexagon/sim/lender.h"
#include "backends/sim/arguments.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"

namespace sluice::hexagon::sim {
namespace {

using sluice::sim::MappedTensor;
using sluice::sim::Struct;

// QEMU maps only whole pages.
constexpr sluice::sim::Image::Spacing kSpacing = {.gap_bytes = 4096, .page_bytes = 1 << kPageBits};
constexpr int64_t kStackBytes = 512 * 1024;
constexpr int64_t kStackAlign = 8;
constexpr int64_t kMaxMemoryBytes = kMaxFileBytes;
constexpr int64_t kLoanFields = 2;  // Of NAME_threads.
static_assert(kMaxWorkers >= kMaxThreads);

class Builder {
 public:
  Builder(const RunRequest& request, const std::string& cached_pool)
      : request_(request),
        cached_pool_(cached_pool),
        layout_{{kMemoryBase, kMaxMemoryBytes, kSpacing, static_cast<uint64_t>(request.seed)}} {}

  absl::StatusOr<Layout> Build() {
    sluice::sim::Image& image = layout_.image;
    const int64_t fields = request_.inputs.size() + request_.outputs.size() + request_.pools.size();
    image.Add("the harness's memory", sizeof(Control) + fields * sizeof(MappedTensor), 4, true);

    Control control = {};
    SLUICE_ASSIGN_OR_RETURN(const uint32_t stack,
                            Add({.name = "the stack", .warm = true}, kStackBytes, kStackAlign, ""));
    control.stack_top = stack + kStackBytes;
    const bool lends = request_.threads > 1;
    const int64_t words = fields + (lends ? kLoanFields : 0);
    SLUICE_ASSIGN_OR_RETURN(uint32_t slot,
                            Add({.name = "the arguments"}, words * sizeof(uint32_t), 4, ""));
    sluice::sim::Arguments arguments;
    for (const Struct which : {Struct::kInputs, Struct::kOutputs, Struct::kPools}) {
      const auto place = [&](const RunField& field) { return Place(field, which); };
      SLUICE_RETURN_IF_ERROR(FillStruct(request_, which, place, image, slot, arguments));
      control.arguments[static_cast<int>(which)] = slot;
      slot += FieldsOf(request_, which).size() * sizeof(uint32_t);
    }
    for (const MappedTensor& tensor : arguments.mapped) {
      image.Store(kMemoryBase + sizeof(Control) + control.mapped_tensors++ * sizeof tensor, tensor);
    }
    if (lends) SLUICE_RETURN_IF_ERROR(AddLender(slot));
    control.lender = layout_.lender;
    control.memory_bytes = image.bytes().size();
    image.Store(kMemoryBase, control);
    layout_.outputs = std::move(arguments.outputs);
    return std::move(layout_);
  }

 private:
  absl::Status AddLender(uint32_t loan) {
    Lender lender = {.threads = static_cast<uint32_t>(request_.threads),
                     .real = request_.real_threads,
                     .loan = loan};
    for (int64_t thread = 1; thread < request_.threads; ++thread) {
      const Region region = {.name = absl::StrCat("the stack of thread ", thread), .warm = true};
      SLUICE_ASSIGN_OR_RETURN(const uint32_t stack, Add(region, kStackBytes, kStackAlign, ""));
      lender.workers[thread].stack_top = stack + kStackBytes;
    }
    const Region hidden = {.name = "the harness's memory",
                           .core_reads = false,
                           .core_writes = false,
                           .dma_reads = false,
                           .dma_writes = false};
    SLUICE_ASSIGN_OR_RETURN(layout_.lender, Add(hidden, sizeof lender, alignof(Lender), ""));
    layout_.image.Store(layout_.lender, lender);
    return absl::OkStatus();
  }

  absl::StatusOr<uint32_t> Place(const RunField& field, Struct which) {
    constexpr const char* kKinds[] = {"input ", "output ", "pool "};
    Region region = {.name = kKinds[static_cast<int>(which)] + field.name};
    if (const Pool* pool = request_.target.FindPool(field.pool)) {
      region.core_reads = pool->core.read;
      region.core_writes = pool->core.write;
      region.dma_reads = pool->dma.read;
      region.dma_writes = pool->dma.write;
      region.cached = pool->name == cached_pool_;
      region.scalar_cycles = pool->scalar_access_cycles;
    }
    const bool constant =
        which == Struct::kInputs || (which == Struct::kPools && !field.data.empty());
    region.warm = which == Struct::kPools && !constant;
    if (constant) region.core_writes = region.dma_writes = false;
    return Add(std::move(region), field.bytes, field.align, field.data);
  }

  absl::StatusOr<uint32_t> Add(Region region, int64_t bytes, int64_t align,
                               const std::string& data) {
    if (!layout_.image.Fits(bytes, align)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the tensors and pools of this run need more than the simulator's ",
                       kMaxMemoryBytes, " bytes"));
    }
    region.begin = layout_.image.Add(region.name, bytes, align, region.core_writes);
    layout_.image.Write(region.begin, std::string_view(data).substr(0, bytes));
    region.size = bytes;
    return layout_.regions.emplace_back(std::move(region)).begin;
  }

  const RunRequest& request_;
  const std::string& cached_pool_;
  Layout layout_;
};

}  // namespace

absl::StatusOr<Layout> LayOut(const RunRequest& request, const std::string& cached_pool) {
  return Builder(request, cached_pool).Build();
}

}  // namespace sluice::hexagon::sim
