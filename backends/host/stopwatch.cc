#include "backends/host/stopwatch.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace sluice::host {
namespace {

constexpr int64_t kNanoseconds = 100'000'000;
constexpr size_t kMaxCalls = 1000;

int64_t Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Of the call that is running. The hook can take no context.
struct {
  std::vector<int64_t> spent;
  int32_t layer = -1;
  int64_t since = 0;
} profile;

void OnLayer(int32_t layer) {
  const int64_t now = Now();
  if (profile.layer >= 0) profile.spent[profile.layer] += now - profile.since;
  if (layer >= std::ssize(profile.spent)) profile.spent.resize(layer + 1);
  profile.layer = layer;
  profile.since = now;
}

int64_t Median(std::vector<int64_t> samples) {
  const auto middle = samples.begin() + (std::ssize(samples) - 1) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

}  // namespace

Times TimeCalls(absl::FunctionRef<void()> prepare, absl::FunctionRef<void()> call,
                LayerHook* hook) {
  std::vector<int64_t> calls;
  std::vector<std::vector<int64_t>> layers;
  const int64_t end = Now() + kNanoseconds;
  do {
    // The call by layers comes first, and warms the caches for the timed one.
    if (hook != nullptr) *hook = OnLayer;
    prepare();
    call();
    layers.resize(profile.spent.size());
    for (size_t i = 0; i < layers.size(); ++i)
      layers[i].push_back(std::exchange(profile.spent[i], 0));

    if (hook != nullptr) *hook = nullptr;
    prepare();
    const int64_t start = Now();
    call();
    calls.push_back(std::max<int64_t>(Now() - start, 1));
  } while (Now() < end && calls.size() < kMaxCalls);
  Times times = {Median(calls)};
  for (const std::vector<int64_t>& samples : layers) times.layers.push_back(Median(samples));
  return times;
}

}  // namespace sluice::host
