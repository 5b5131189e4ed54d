#include "passes/memory/shrink/reorder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "passes/memory/shrink/steps.h"

namespace sluice::memory {
namespace {

// Past this many steps, the program keeps its order.
constexpr size_t kMaxSteps = 20'000;
// The beam is this wide over the number of steps.
constexpr int64_t kBeamArea = 50'000;
constexpr int64_t kMaxBeamWidth = 512;
// Of the steps that are ready, the first this many are tried.
constexpr size_t kMaxBranches = 24;

using StepSet = std::vector<bool>;

struct Load {
  int64_t live = 0;
  int64_t peak = 0;
};

Load InitialLoad(const Program& program) {
  Load load;
  for (const Tensor& tensor : program.tensors) {
    if (tensor.is_input) load.peak += tensor.bytes;
    if (tensor.is_input && (tensor.is_output || !tensor.users.empty())) load.live += tensor.bytes;
  }
  return load;
}

Load LoadAfter(const Program& program, const StepSet& done, int next, Load load) {
  const Step& step = program.steps[next];
  const auto ends = [&](const Tensor& tensor) {
    return !tensor.is_output && std::all_of(tensor.users.rbegin(), tensor.users.rend(),
                                            [&](int user) { return user == next || done[user]; });
  };
  int64_t freed = 0;
  for (const int t : step.tensors) {
    const Tensor& tensor = program.tensors[t];
    if (!tensor.is_input && std::ranges::none_of(tensor.users, [&](int u) { return done[u]; })) {
      load.live += tensor.bytes;
    }
    if (ends(tensor)) freed += tensor.bytes;
  }
  int64_t shared = 0;
  for (const Overlay& overlay : step.overlays) {
    if (!ends(program.tensors[overlay.operand])) continue;
    shared = std::max(shared, SharedBytes(program, step, overlay));
  }
  return {load.live - freed, std::max(load.peak, load.live - shared)};
}

// No order has a lower peak: a step's own tensors are live together.
int64_t UnavoidablePeak(const Program& program) {
  int64_t peak = 0;
  for (const Step& step : program.steps) {
    int64_t bytes = 0;
    for (const int t : step.tensors) bytes += program.tensors[t].bytes;
    for (const Overlay& overlay : step.overlays) {
      bytes -= SharedBytes(program, step, overlay);
    }
    peak = std::max(peak, bytes);
  }
  return peak;
}

// Some first steps.
struct Prefix {
  StepSet done;
  std::vector<int> ready;  // Sorted. It tells prefixes apart, as `done` does.
  Load load;
};

// A prefix of the last beam, and one step more.
struct Extension {
  int prefix;
  int step;
  Load load;
};

class OrderSearch {
 public:
  explicit OrderSearch(const Program& program) : program_(program), next_(program.steps.size()) {
    Prefix start = {.done = StepSet(program.steps.size()), .load = InitialLoad(program)};
    // Peaks below this are all as good, which leaves the live bytes to rank prefixes by.
    start.load.peak = std::max(start.load.peak, UnavoidablePeak(program));
    for (int s = 0; s < std::ssize(program.steps); ++s) {
      if (program.steps[s].after.empty()) start.ready.push_back(s);
      for (const int earlier : program.steps[s].after) next_[earlier].push_back(s);
    }
    beam_.push_back(std::move(start));
  }

  Order Run() {
    const int64_t count = std::ssize(program_.steps);
    for (int64_t i = 0; i < count; ++i) Advance(std::min(kBeamArea / count, kMaxBeamWidth));
    Order order = {std::vector<int>(count), beam_.front().load.peak};
    for (int64_t i = count, prefix = 0; i-- > 0; prefix = history_[i][prefix].prefix) {
      order.steps[i] = history_[i][prefix].step;
    }
    return order;
  }

 private:
  void Advance(int64_t width) {
    std::vector<Extension> extensions;
    for (int p = 0; p < std::ssize(beam_); ++p) {
      const Prefix& prefix = beam_[p];
      for (size_t i = 0; i < std::min(prefix.ready.size(), kMaxBranches); ++i) {
        const int step = prefix.ready[i];
        extensions.push_back({p, step, LoadAfter(program_, prefix.done, step, prefix.load)});
      }
    }
    std::ranges::stable_sort(
        extensions, {}, [](const Extension& e) { return std::pair(e.load.peak, e.load.live); });
    std::vector<Prefix> beam;
    std::set<std::vector<int>> seen;
    history_.emplace_back();
    for (const Extension& extension : extensions) {
      if (std::ssize(beam) == width) break;
      Prefix prefix = Extend(extension);
      if (!seen.insert(prefix.ready).second) continue;
      beam.push_back(std::move(prefix));
      history_.back().push_back(extension);
    }
    beam_ = std::move(beam);
  }

  Prefix Extend(const Extension& extension) const {
    Prefix prefix = beam_[extension.prefix];
    prefix.load = extension.load;
    prefix.done[extension.step] = true;
    std::erase(prefix.ready, extension.step);
    for (const int step : next_[extension.step]) {
      if (std::ranges::all_of(program_.steps[step].after, [&](int s) { return prefix.done[s]; })) {
        prefix.ready.insert(std::ranges::lower_bound(prefix.ready, step), step);
      }
    }
    return prefix;
  }

  const Program& program_;
  std::vector<std::vector<int>> next_;  // By step, those that wait for it.
  std::vector<Prefix> beam_;
  std::vector<std::vector<Extension>> history_;  // How each prefix of each beam came about.
};

}  // namespace

Order OwnOrder(const Program& program) {
  Order order = {std::vector<int>(program.steps.size())};
  std::iota(order.steps.begin(), order.steps.end(), 0);
  StepSet done(program.steps.size());
  Load load = InitialLoad(program);
  for (const int step : order.steps) {
    load = LoadAfter(program, done, step, load);
    done[step] = true;
  }
  order.peak = load.peak;
  return order;
}

Order LowPeakOrder(const Program& program) {
  Order own = OwnOrder(program);
  if (program.steps.size() > kMaxSteps || own.peak <= UnavoidablePeak(program)) return own;
  Order found = OrderSearch(program).Run();
  return found.peak < own.peak ? found : own;
}

}  // namespace sluice::memory
