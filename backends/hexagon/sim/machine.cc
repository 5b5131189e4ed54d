#include "backends/hexagon/sim/machine.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace sluice::hexagon::sim {
namespace {

// The timeline ends here; the totals go on.
constexpr size_t kMaxSpans = 1'000'000;
constexpr uint32_t kMaxFruitlessPolls = 100'000;

}  // namespace

Machine::Machine(const Job& job, uintptr_t host_base)
    : memory_(job.regions, host_base),
      cache_(job.cache),
      engine_(job.engine, memory_, cache_),
      miss_cycles_(job.cache.miss_cycles),
      trace_(job.trace) {
  int32_t last_layer = kNoLayer;
  for (const LayerMark& mark : job.marks) last_layer = std::max(last_layer, mark.layer);
  outcome_.layers.resize(last_layer + 2);
  current_ = outcome_.layers.data();
}

void Machine::EnterLayer(int32_t layer) {
  if (layer != layer_) EndCompute();
  layer_ = layer;
  current_ = &outcome_.layers[layer + 1];
  ClaimDma();
}

void Machine::ClaimDma() {
  *current_ += std::exchange(unclaimed_, {});
  for (; first_unclaimed_span_ < outcome_.timeline.size(); ++first_unclaimed_span_) {
    Span& span = outcome_.timeline[first_unclaimed_span_];
    if (span.kind != Span::Kind::kCompute) span.layer = layer_;
  }
}

void Machine::EndCompute() {
  Record({Span::Kind::kCompute, layer_, std::exchange(compute_begin_, now_), now_});
}

void Machine::ScalarAccess(uint32_t address, uint32_t size, bool store) {
  const Region* region = Access(address, size, store);
  if (region == nullptr) return;
  if ((address & (size - 1)) != 0) {
    return Stop("the core makes a misaligned access of " + std::to_string(size) +
                " bytes at offset " + std::to_string(address - region->begin) + " of " +
                region->name);
  }
  Charge(current_->scalar_access, region->scalar_cycles);
  if (!store) engine_.NoteLoad(address, size);
}

void Machine::VectorAccess(uint32_t address, uint32_t size, bool store) {
  Access(address, size, store);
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
  if (region->cached) {
    Charge(current_->cache_miss, uint64_t{miss_cycles_} * cache_.Touch(address, size));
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
  if (op == DmaOp::kLink && Access(operand, 4, /*store=*/true) == nullptr) return;
  engine_.AdvanceTo(now_);
  submitted_.clear();
  if (op == DmaOp::kLink) {
    engine_.Link(operand, now_, submitted_);
  } else {
    engine_.Start(operand, now_, submitted_);
  }
  for (const Span& span : submitted_) {
    unclaimed_.dma_busy += span.end - span.begin;
    unclaimed_.dma_bytes += span.bytes;
    fruitless_polls_ = 0;
    Record(span);
  }
}

// Stands for the spinning of a wait: one poll, and then a jump in time.
EngineStatus Machine::StallUntil(uint64_t time) {
  if (time > now_) {
    EndCompute();
    Record({Span::Kind::kStall, layer_, now_, time});
    Charge(unclaimed_.dma_stall, time - now_);
    compute_begin_ = now_;
  }
  engine_.AdvanceTo(now_);
  const EngineStatus status = engine_.ReadStatus();
  if (status != EngineStatus::kRunning && ++fruitless_polls_ > kMaxFruitlessPolls) {
    Stop("the core polls for ever an engine that has stopped");
  }
  return status;
}

void Machine::Record(const Span& span) {
  if (trace_ && span.end > span.begin && outcome_.timeline.size() < kMaxSpans) {
    outcome_.timeline.push_back(span);
  }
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
