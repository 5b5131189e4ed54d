// Times calls of a library in this process.

#ifndef BACKENDS_HOST_STOPWATCH_H_
#define BACKENDS_HOST_STOPWATCH_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"

namespace sluice::host {

// Medians, in nanoseconds. Layers are timed in calls of their own, as reading the clock slows them.
struct Times {
  int64_t call = 0;
  std::vector<int64_t> layers;

  auto Fields() { return std::tie(call, layers); }
};

using LayerHook = void (*)(int32_t layer);

// Repeats `prepare` and `call` for about a tenth of a second, and times `call`. `hook` is the
// adapter's sluice_on_layer, or null if it has none.
Times TimeCalls(absl::FunctionRef<void()> prepare, absl::FunctionRef<void()> call, LayerHook* hook);

}  // namespace sluice::host

#endif  // BACKENDS_HOST_STOPWATCH_H_
