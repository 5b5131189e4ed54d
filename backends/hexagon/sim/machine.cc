#include "backends/hexagon/sim/machine.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "backends/sim/timeline.h"

namespace sluice::hexagon::sim {

Machine::Machine(const Job& job, uintptr_t host_base)
    : core_(job.core), model_(job.threads), memory_(job.regions, host_base) {
  for (uint32_t index = 0; index < model_.count; ++index) {
    if (index == 0 || model_.real) shared_.push_back({SharedCaches(core_)});
    threads_.emplace_back(job, index, memory_, shared_.back().caches, shared_.back().bus);
  }
  outcome_.layers = sluice::sim::CountersFor(job.marks);
}

void Machine::Fork() {
  threads_[0].ExpectNoCopy("the program forks");
  if (model_.real) return;
  if (!std::exchange(outcome_.forked, true)) shared_[0].caches.DivideL1(core_, model_.count);
  shared_[0].bus.SetShared(true);
  shared_[0].caches.l2.StartTask(model_.count);
  Ledger& caller = threads_[0].ledger();
  caller.Stall(&RunCounters::fork_cycles, Span::Kind::kFork,
               [&] { caller.clock().Advance(&RunCounters::fork_cycles, model_.fork_cycles); });
  before_region_ = caller.TakeUnclaimed();
  Collect(threads_[0], /*all=*/true);
  for (Thread& thread : threads_) thread.ledger().Resume(caller.now(), caller.layer());
}

void Machine::EndTask(uint32_t thread) {
  threads_[thread].ExpectNoCopy("a task ends");
  threads_[thread].ledger().Settle();
  if (!model_.real) shared_[0].caches.l2.StartTask(model_.count);
}

void Machine::Join() {
  if (model_.real) return;
  shared_[0].bus.SetShared(false);
  shared_[0].caches.l2.EndTasks();
  Thread& slowest =
      *std::ranges::max_element(threads_, {}, [](Thread& thread) { return thread.ledger().now(); });
  for (Thread& thread : threads_) Collect(thread, &thread == &slowest);
  Ledger& caller = threads_[0].ledger();
  outcome_.layers[caller.first_layer() + 1] += before_region_;
  caller.Resume(slowest.ledger().now(), slowest.ledger().layer());
}

void Machine::Collect(Thread& thread, bool all) {
  const std::vector<RunCounters> layers = thread.ledger().TakeLayers();
  for (size_t i = 0; i < layers.size(); ++i) {
    const RunCounters engine = {.dma_busy_cycles = layers[i].dma_busy_cycles,
                                .dma_bytes = layers[i].dma_bytes};
    outcome_.layers[i] += all ? layers[i] : engine;
  }
}

Outcome Machine::Finish() {
  threads_[0].ExpectNoCopy("the program returns");
  threads_[0].ledger().Settle();
  Collect(threads_[0], /*all=*/true);
  for (Thread& thread : threads_) {
    if (outcome_.fault.empty()) {
      outcome_.fault = thread.fault();
      outcome_.fault_pc = thread.fault_pc();
    }
    outcome_.stack_bytes = std::max(outcome_.stack_bytes, thread.stack_bytes());
    const std::vector<Span>& spans = thread.ledger().timeline();
    outcome_.timeline.insert(outcome_.timeline.end(), spans.begin(), spans.end());
  }
  return std::move(outcome_);
}

}  // namespace sluice::hexagon::sim
