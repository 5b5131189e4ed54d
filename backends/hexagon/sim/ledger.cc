#include "backends/hexagon/sim/ledger.h"

#include <algorithm>
#include <utility>

#include "backends/sim/timeline.h"

namespace sluice::hexagon::sim {

Ledger::Ledger(const Job& job, uint32_t thread)
    : trace_(job.trace), thread_(thread), layers_(sluice::sim::CountersFor(job.marks)) {
  clock_.ChargeTo(LayerCounters());
}

void Ledger::EnterLayer(int32_t layer) {
  if (layer != layer_) EndCompute();
  layer_ = layer;
  if (!first_layer_) first_layer_ = layer;
  clock_.ChargeTo(LayerCounters());
  Claim();
}

void Ledger::AddTransfer(const Span& span) {
  unclaimed_.dma_busy_cycles += static_cast<int64_t>(span.end - span.begin);
  unclaimed_.dma_bytes += static_cast<int64_t>(span.bytes);
  Record(span);
}

void Ledger::Stall(RunCounter cause, Span::Kind kind, const std::function<void()>& wait) {
  const uint64_t begin = now();
  RunCounters spent;
  clock_.ChargeTo(spent);
  wait();
  clock_.ChargeTo(LayerCounters());
  if (spent.cycles == 0) return;
  unclaimed_.cycles += spent.cycles;
  unclaimed_.*cause += spent.cycles;
  Record({Span::Kind::kCompute, layer_, std::exchange(compute_begin_, now()), begin});
  Record({kind, layer_, begin, now()});
}

void Ledger::Settle() {
  EndCompute();
  Claim();
}

void Ledger::Resume(uint64_t time, int32_t layer) {
  EndCompute();
  clock_.SkipTo(time);
  compute_begin_ = time;
  layer_ = layer;
  first_layer_.reset();
  clock_.ChargeTo(LayerCounters());
}

std::vector<RunCounters> Ledger::TakeLayers() {
  std::vector<RunCounters> taken = layers_;
  std::ranges::fill(layers_, RunCounters());
  return taken;
}

RunCounters Ledger::TakeUnclaimed() { return std::exchange(unclaimed_, {}); }

void Ledger::Claim() {
  LayerCounters() += TakeUnclaimed();
  for (; first_unclaimed_span_ < timeline_.size(); ++first_unclaimed_span_) {
    Span& span = timeline_[first_unclaimed_span_];
    if (span.kind != Span::Kind::kCompute) span.layer = layer_;
  }
}

void Ledger::EndCompute() {
  Record({Span::Kind::kCompute, layer_, std::exchange(compute_begin_, now()), now()});
}

void Ledger::Record(Span span) {
  span.thread = thread_;
  if (trace_) AddSpan(span, timeline_);
}

}  // namespace sluice::hexagon::sim
