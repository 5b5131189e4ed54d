#include "passes/planner/reorder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "passes/planner/graph.h"

namespace sluice::planner {
namespace {

// Past this many steps, the program keeps its order.
constexpr size_t kMaxSteps = 20'000;
// The beam's width is this divided by the number of steps.
constexpr int64_t kBeamArea = 50'000;
constexpr int64_t kMaxBeamWidth = 512;
// Of the steps that are ready, the first this many are tried.
constexpr size_t kMaxBranches = 24;

using StepSet = std::vector<bool>;

struct Load {
  int64_t live = 0;
  int64_t peak = 0;
};

// The steps, and how their results can lie over their operands.
struct Program {
  const std::vector<Step>& steps;
  const Graph& graph;
  std::span<const Slide> slides;

  int64_t Bytes(ValueId id) const {
    return graph.buffers[id].in_block ? graph.buffers[id].size : 0;
  }
  std::span<const Overlay> Overlays(int step) const {
    return slides.empty() ? std::span<const Overlay>() : slides[step].overlays;
  }
};

Load InitialLoad(const Program& program) {
  Load load;
  for (const Buffer& buffer : program.graph.buffers) {
    if (!buffer.in_block || !buffer.is_input) continue;
    load.peak += buffer.size;
    if (buffer.is_output || !buffer.users.empty()) load.live += buffer.size;
  }
  return load;
}

Load LoadAfter(const Program& program, const StepSet& done, int next, Load load) {
  const auto ends = [&](const Buffer& buffer) {
    return !buffer.is_output && std::all_of(buffer.users.rbegin(), buffer.users.rend(),
                                            [&](int user) { return user == next || done[user]; });
  };
  int64_t freed = 0;
  for (const ValueId id : program.steps[next].buffers) {
    const Buffer& buffer = program.graph.buffers[id];
    if (!buffer.in_block) continue;
    if (!buffer.is_input && std::ranges::none_of(buffer.users, [&](int u) { return done[u]; })) {
      load.live += buffer.size;
    }
    if (ends(buffer)) freed += buffer.size;
  }
  int64_t shared = 0;
  for (const Overlay& overlay : program.Overlays(next)) {
    if (!ends(program.graph.buffers[overlay.operand])) continue;
    shared = std::max(shared, SharedBytes(program.graph, program.slides[next], overlay));
  }
  return {load.live - freed, std::max(load.peak, load.live - shared)};
}

// No order has a lower peak: a step's own tensors are live together.
int64_t UnavoidablePeak(const Program& program) {
  int64_t peak = 0;
  for (int s = 0; s < std::ssize(program.steps); ++s) {
    int64_t bytes = 0;
    for (const ValueId id : program.steps[s].buffers) bytes += program.Bytes(id);
    for (const Overlay& overlay : program.Overlays(s)) {
      bytes -= SharedBytes(program.graph, program.slides[s], overlay);
    }
    peak = std::max(peak, bytes);
  }
  return peak;
}

// The start of an order.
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

Order OwnOrder(const Graph& graph, std::span<const Slide> slides) {
  const Program program = {graph.steps, graph, slides};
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

Order LowPeakOrder(const Graph& graph, std::span<const Slide> slides) {
  const Program program = {graph.steps, graph, slides};
  Order own = OwnOrder(graph, slides);
  if (program.steps.size() > kMaxSteps || own.peak <= UnavoidablePeak(program)) return own;
  Order found = OrderSearch(program).Run();
  return found.peak < own.peak ? found : own;
}

void Reorder(Function& function, const Graph& graph, const Order& order) {
  std::vector<bool> is_defined(graph.buffers.size());
  std::vector<Op> ops;
  for (const int step : order.steps) {
    for (const ValueId id : graph.steps[step].buffers) {
      const int64_t definition = graph.buffers[id].definition;
      if (definition >= 0 && !is_defined[id]) ops.push_back(function.body.ops[definition]);
      is_defined[id] = true;
    }
    ops.push_back(*graph.steps[step].op);
  }
  function.body.ops = std::move(ops);
}

}  // namespace sluice::planner
