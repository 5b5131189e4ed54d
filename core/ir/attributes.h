#ifndef CORE_IR_ATTRIBUTES_H_
#define CORE_IR_ATTRIBUTES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace sluice {

using Attribute = std::variant<int64_t, double, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

// Named constants, kept in the order they were set. A getter treats a value of another type as
// absent.
class Attributes {
 public:
  using Entry = std::pair<std::string, Attribute>;

  void Set(std::string_view name, Attribute value);
  void Erase(std::string_view name);
  const Attribute* Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  std::optional<int64_t> Int(std::string_view name) const;
  std::optional<double> Float(std::string_view name) const;  // Also reads an integer.
  std::string String(std::string_view name) const;
  std::span<const int64_t> Ints(std::string_view name) const;
  std::span<const double> Floats(std::string_view name) const;
  std::span<const std::string> Strings(std::string_view name) const;

  const std::vector<Entry>& entries() const { return entries_; }
  bool operator==(const Attributes&) const = default;

 private:
  std::vector<Entry> entries_;
};

// The attributes that more than one component reads.
namespace attr {

// On any op of a loop body: its place in the schedule.
inline constexpr std::string_view kStage = "stage";
inline constexpr std::string_view kCluster = "cluster";
// On `for`: the pipeline's depth; 1 leaves the loop alone.
inline constexpr std::string_view kNumStages = "num_stages";
// On an outermost `parallel`, after planning: task k runs iterations k, k + tasks, and so on.
inline constexpr std::string_view kTasks = "tasks";
// On an outermost `parallel`, where it is a grid: the threads of each block.
inline constexpr std::string_view kThreads = "threads";
// On such a loop: its barriers are all in place. None is added, and the checker looks for those
// that are missing.
inline constexpr std::string_view kHasBarriers = "has_barriers";

// On an extern: the cost of one call. On a call: the cost of this one, which takes precedence.
inline constexpr std::string_view kCycles = "cycles";
// On an extern that a backend supplies: the function in its bitcode, and the 32-bit integers it is
// specialised for. That function takes a pointer to them before the declared arguments; without
// `constants` it takes no such pointer.
inline constexpr std::string_view kKernel = "kernel";
inline constexpr std::string_view kConstants = "constants";
// On a tensor op or a call: the index of its layer in Module::layers.
inline constexpr std::string_view kLayer = "layer";

// On `constant`: an index into Module::blobs.
inline constexpr std::string_view kBlob = "blob";
// On `alloc` and `constant`: the pools that would do, where the type names none.
inline constexpr std::string_view kPools = "pools";
// On `alloc` and `constant` after planning: the byte offset in the pool's workspace, or in its
// constants. On a parameter: it lives in the workspace, at this offset. On an `alloc` inside a
// `parallel`: the offset in its task's frame.
inline constexpr std::string_view kOffset = "offset";
// On `alloc`, and on a parameter that is to live in a pool: buffers with the same `tie` string are
// placed as one block, each at its `tie_offset`. They may overlap while they are live.
inline constexpr std::string_view kTie = "tie";
inline constexpr std::string_view kTieOffset = "tie_offset";
// For reports, after planning. On a buffer in a workspace: [from, to), the ops during which it is
// live, counted in the order of Walk. On the function: for each pool, the least workspace possible.
inline constexpr std::string_view kLive = "live";
inline constexpr std::string_view kLowerBounds = "lower_bounds";
// On the one `alloc` that holds the DMA engine's state, which plan-memory adds. With tasks, it has
// one state after another, each rounded up to its alignment.
inline constexpr std::string_view kDmaState = "dma_state";

// On a parameter or an `alloc`: the tensor's name in the user's model, which may be any text.
inline constexpr std::string_view kName = "name";
// On a parameter: its quantisation.
inline constexpr std::string_view kScale = "scale";
inline constexpr std::string_view kZeroPoint = "zero_point";
// On an `inout` parameter: it lasts between calls, in the state block, and NAME_reset fills it with
// these bytes, repeated.
inline constexpr std::string_view kState = "state";

// Labels, which no pass reads and every release accepts. On a parameter: its name in the model's
// signature. On the function: the model's own name for each of Module::layers.
inline constexpr std::string_view kSignatureName = "x_signature_name";
inline constexpr std::string_view kLayerNames = "x_layer_names";

}  // namespace attr
}  // namespace sluice

#endif  // CORE_IR_ATTRIBUTES_H_
