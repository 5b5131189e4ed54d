// Where one thread's time goes: its counters by layer, and its spans in the trace.

#ifndef BACKENDS_HEXAGON_SIM_LEDGER_H_
#define BACKENDS_HEXAGON_SIM_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "backends/hexagon/sim/job.h"
#include "backends/sim/clock.h"
#include "core/pass/run_counters.h"

namespace sluice::hexagon::sim {

class Ledger {
 public:
  Ledger(const Job& job, uint32_t thread);

  sluice::sim::Clock& clock() { return clock_; }
  uint64_t now() const { return clock_.now(); }
  int32_t layer() const { return layer_; }
  // The first that it has entered since Resume, or else the one that it is in.
  int32_t first_layer() const { return first_layer_.value_or(layer_); }
  const std::vector<Span>& timeline() const { return timeline_; }

  // A kernel of this layer starts. The copies and stalls since the last kernel count as its own.
  void EnterLayer(int32_t layer);
  void AddTransfer(const Span& span);
  // Whatever time `wait` takes counts as `cause`, towards the layer that it holds up.
  void Stall(RunCounter cause, Span::Kind kind, const std::function<void()>& wait);

  // The thread has no more work. What no layer has claimed goes to the last.
  void Settle();
  // It goes on at a later time, in this layer.
  void Resume(uint64_t time, int32_t layer);

  // These return what has been counted since they last did. Layers are as in Outcome.
  std::vector<RunCounters> TakeLayers();
  RunCounters TakeUnclaimed();

 private:
  RunCounters& LayerCounters() { return layers_[layer_ + 1]; }
  void Claim();
  void EndCompute();
  void Record(Span span);

  const bool trace_;
  const uint32_t thread_;
  sluice::sim::Clock clock_;
  int32_t layer_ = kNoLayer;
  std::optional<int32_t> first_layer_;
  uint64_t compute_begin_ = 0;
  std::vector<RunCounters> layers_;
  std::vector<Span> timeline_;
  // What no layer has claimed yet.
  RunCounters unclaimed_;
  size_t first_unclaimed_span_ = 0;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_LEDGER_H_
