// The default order of passes, with the plugins' own in their places.

#ifndef TOOLS_DRIVER_ORDER_H_
#define TOOLS_DRIVER_ORDER_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/pass/registry.h"
#include "core/target/target.h"

namespace sluice {

enum class When : uint8_t {
  kAlways,
  kTensorOps,     // The program has ops of a frontend's.
  kTileable,      // It has those, or calls that can be cut into tiles.
  kSavingMemory,  // That, and Goals::optimize_memory.
  kPipelining,    // Goals::pipeline.
  kChecking,
  kDevice,  // The target has one.
};

struct DefaultStep {
  std::string_view name;
  When when;
  std::string_view title;
};

// The whole compiler, between import and LLVM.
inline constexpr std::array<DefaultStep, 12> kDefaultOrder = {{
    {"fuse", When::kTensorOps, "the operator fuser"},
    {"select", When::kTensorOps, "the backend's choice of kernels and layouts"},
    {"shrink", When::kSavingMemory, "the memory optimiser"},
    {"tile", When::kTileable, "the tiler"},
    {"schedule", When::kPipelining, "the scheduler"},
    {"pipeline", When::kPipelining, "the pipeliner"},
    {"prefetch", When::kPipelining, "the prefetcher"},
    {"insert-waits", When::kAlways, "the wait inserter"},
    {"plan-memory", When::kAlways, "the memory planner"},
    {"insert-barriers", When::kDevice, "the barrier inserter"},
    {"check", When::kChecking, "the checker of hazards, bounds and alignment"},
    {"lower-dma", When::kAlways, "the backend's lowering of copies to its DMA engine"},
}};

// Null if there is none.
const DefaultStep* FindDefaultStep(std::string_view name);
// Whether the step is the host's or a backend's, and so no pass that a plugin registers.
bool IsBuiltIn(std::string_view name);

struct Step {
  std::string name;  // Of the default step, or of the pass that a plugin put beside one.
  When when = When::kAlways;
  bool inserted = false;
};

// Fails, naming the plugin, if a pass asks for a place that does not exist.
absl::StatusOr<std::vector<Step>> OrderOfSteps(const Registry& registry);

// The default steps, then all other passes.
std::vector<std::string> PassNames(const Registry& registry);

// The pass that does the step `name`. An unknown name is a NotFoundError.
absl::StatusOr<RegisteredPass> ResolvePass(const std::string& name, const Registry& registry,
                                           const Target& target);

}  // namespace sluice

#endif  // TOOLS_DRIVER_ORDER_H_
