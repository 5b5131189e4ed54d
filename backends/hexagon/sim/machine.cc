#include "backends/hexagon/sim/machine.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "backends/sim/timeline.h"

namespace sluice::hexagon::sim {
namespace {

constexpr uint32_t kMaxFruitlessPolls = 100'000;

}  // namespace

Machine::Machine(const Job& job, uintptr_t host_base)
    : model_(job.core),
      memory_(job.regions, host_base),
      caches_(job.core, clock_),
      engine_(job.engine, memory_, caches_),
      trace_(job.trace) {
  outcome_.layers = sluice::sim::CountersFor(job.marks);
  clock_.ChargeTo(LayerCounters());
}

void Machine::EnterLayer(int32_t layer) {
  if (layer != layer_) EndCompute();
  layer_ = layer;
  clock_.ChargeTo(LayerCounters());
  ClaimDma();
}

void Machine::ClaimDma() {
  LayerCounters() += std::exchange(unclaimed_, {});
  for (; first_unclaimed_span_ < outcome_.timeline.size(); ++first_unclaimed_span_) {
    Span& span = outcome_.timeline[first_unclaimed_span_];
    if (span.kind != Span::Kind::kCompute) span.layer = layer_;
  }
}

void Machine::EndCompute() {
  Record({Span::Kind::kCompute, layer_, std::exchange(compute_begin_, clock_.now()), clock_.now()});
}

void Machine::Issue(const Packet& packet) {
  pc_ = packet.address;
  clock_.Advance(&RunCounters::packets, 1);
  for (uint32_t set = packet.early_operands; set != 0; set &= set - 1) {
    clock_.WaitUntil(&RunCounters::interlock_cycles, ready_[std::countr_zero(set)]);
  }
  if (packet.unaligned) clock_.Advance(&RunCounters::unaligned_cycles, model_.unaligned_cycles);
  for (uint32_t set = packet.results; set != 0; set &= set - 1) {
    ready_[std::countr_zero(set)] = clock_.now() + 1 + model_.interlock_cycles;
  }
  if (packet.slow) {
    clock_.Advance(&RunCounters::slow_instruction_cycles, model_.slow_instruction_cycles);
  }
  engine_.AdvanceTo(clock_.now());
}

void Machine::ScalarAccess(uint32_t address, uint32_t size, bool store) {
  const Region* region = Access(address, size, store);
  if (region == nullptr) return;
  if ((address & (size - 1)) != 0) {
    return Stop("the core makes a misaligned access of " + std::to_string(size) +
                " bytes at offset " + std::to_string(address - region->begin) + " of " +
                region->name);
  }
  // The value is already loaded, so it is as old as the engine's state before the stall.
  const bool waits = !store && engine_.NoteLoad(address, size);
  clock_.Advance(&RunCounters::scalar_access_cycles, region->scalar_cycles);
  if (!region->cached) return;
  if (waits) return Stall([&] { caches_.ScalarLoad(address, region->warm); });
  store ? caches_.ScalarStore(address, region->warm) : caches_.ScalarLoad(address, region->warm);
}

void Machine::VectorAccess(uint32_t address, uint32_t size, bool store) {
  const Region* region = Access(address, size, store);
  if (region != nullptr && region->cached) caches_.VectorAccess(address, size, store, region->warm);
}

void Machine::Prefetch(uint32_t address) {
  const Region* region = memory_.Find(address, 1, &Region::core_reads);
  if (region != nullptr && region->cached) caches_.Prefetch(address, region->warm);
}

const Region* Machine::Access(uint32_t address, uint32_t size, bool store) {
  const Permission permission = store ? &Region::core_writes : &Region::core_reads;
  const Region* region = memory_.Find(address, size, permission);
  if (region == nullptr) {
    Stop("the core " + memory_.Refusal(address, size, permission));
    return nullptr;
  }
  if (memory_.IsStack(region)) {
    outcome_.stack_bytes = std::max(outcome_.stack_bytes, region->begin + region->size - address);
  }
  return region;
}

EngineStatus Machine::RunDma(DmaOp op, uint32_t operand) {
  EngineStatus status = EngineStatus::kRunning;
  switch (op) {
    case DmaOp::kRelease:
      engine_.Release(operand);
      break;
    case DmaOp::kStart:
    case DmaOp::kLink:
      Submit(op, operand);
      break;
    case DmaOp::kPoll:
      status = StallUntil(engine_.TakeAwaitedEnd());
      break;
    case DmaOp::kNudge:
      status = engine_.Status();
      break;
    case DmaOp::kWait:
      status = StallUntil(engine_.ChainEnd());
      break;
    case DmaOp::kPause:
      status = engine_.ReadStatus();
      engine_.Pause();
      break;
  }
  Blame(engine_.violation());
  return status;
}

void Machine::Submit(DmaOp op, uint32_t operand) {
  if (op == DmaOp::kLink) ScalarAccess(operand, 4, /*store=*/true);
  if (stopped_) return;
  engine_.AdvanceTo(clock_.now());
  submitted_.clear();
  if (op == DmaOp::kLink) {
    engine_.Link(operand, clock_.now(), submitted_);
  } else {
    engine_.Start(operand, clock_.now(), submitted_);
  }
  for (const Span& span : submitted_) {
    unclaimed_.dma_busy_cycles += static_cast<int64_t>(span.end - span.begin);
    unclaimed_.dma_bytes += static_cast<int64_t>(span.bytes);
    fruitless_polls_ = 0;
    Record(span);
  }
}

// Stands for the spinning of a wait: one poll, and then a jump in time.
EngineStatus Machine::StallUntil(uint64_t time) {
  Stall([&] { clock_.WaitUntil(&RunCounters::dma_stall_cycles, time); });
  engine_.AdvanceTo(clock_.now());
  const EngineStatus status = engine_.ReadStatus();
  if (status != EngineStatus::kRunning && ++fruitless_polls_ > kMaxFruitlessPolls) {
    Stop("the core polls for ever an engine that has stopped");
  }
  return status;
}

void Machine::Stall(const std::function<void()>& wait) {
  const uint64_t begin = clock_.now();
  RunCounters spent;
  clock_.ChargeTo(spent);
  wait();
  clock_.ChargeTo(LayerCounters());
  if (spent.cycles == 0) return;
  unclaimed_.cycles += spent.cycles;
  unclaimed_.dma_stall_cycles += spent.cycles;
  Record({Span::Kind::kCompute, layer_, std::exchange(compute_begin_, clock_.now()), begin});
  Record({Span::Kind::kStall, layer_, begin, clock_.now()});
}

void Machine::Record(const Span& span) {
  if (trace_) AddSpan(span, outcome_.timeline);
}

void Machine::Blame(std::string fault) {
  if (fault.empty() || !outcome_.fault.empty()) return;
  outcome_.fault = std::move(fault);
  outcome_.fault_pc = pc_;
}

void Machine::Stop(std::string fault) {
  Blame(std::move(fault));
  stopped_ = true;
}

Outcome Machine::Finish() {
  Blame(engine_.violation());
  if (engine_.InFlight() > 0) Blame("the program returns while a copy may still be running");
  EndCompute();
  ClaimDma();
  return std::move(outcome_);
}

}  // namespace sluice::hexagon::sim
