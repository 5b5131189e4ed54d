#include "backends/hexagon/sim/thread.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/pass/run_counters.h"

namespace sluice::hexagon::sim {
namespace {

constexpr uint32_t kMaxFruitlessPolls = 100'000;

EngineModel WithOwnSeed(EngineModel model, uint32_t thread) {
  model.seed += uint64_t{thread} << 32;
  return model;
}

}  // namespace

Thread::Thread(const Job& job, uint32_t index, Memory& memory, SharedCaches& caches, Bus& bus)
    : model_(job.core),
      ledger_(job, index),
      clock_(ledger_.clock()),
      memory_(memory),
      caches_(job.core, caches, job.threads.real ? 0 : index, clock_),
      engine_(WithOwnSeed(job.engine, index), memory, caches_, bus) {}

void Thread::Issue(const Packet& packet) {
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

void Thread::ScalarAccess(uint32_t address, uint32_t size, bool store) {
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

void Thread::VectorAccess(uint32_t address, uint32_t size, bool store) {
  const Region* region = Access(address, size, store);
  if (region != nullptr && region->cached) caches_.VectorAccess(address, size, store, region->warm);
}

void Thread::Prefetch(uint32_t address) {
  const Region* region = memory_.Find(address, 1, &Region::core_reads);
  if (region != nullptr && region->cached) caches_.Prefetch(address, region->warm);
}

const Region* Thread::Access(uint32_t address, uint32_t size, bool store) {
  const Permission permission = store ? &Region::core_writes : &Region::core_reads;
  const Region* region = memory_.Find(address, size, permission);
  if (region == nullptr) {
    Stop("the core " + memory_.Refusal(address, size, permission));
    return nullptr;
  }
  if (memory_.IsStack(region)) {
    stack_bytes_ = std::max(stack_bytes_, region->begin + region->size - address);
  }
  return region;
}

EngineStatus Thread::RunDma(DmaOp op, uint32_t operand) {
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

void Thread::Submit(DmaOp op, uint32_t operand) {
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
    fruitless_polls_ = 0;
    ledger_.AddTransfer(span);
  }
}

// Stands for the spinning of a wait: one poll, and then a jump in time.
EngineStatus Thread::StallUntil(uint64_t time) {
  Stall([&] { clock_.WaitUntil(&RunCounters::dma_stall_cycles, time); });
  engine_.AdvanceTo(clock_.now());
  const EngineStatus status = engine_.ReadStatus();
  if (status != EngineStatus::kRunning && ++fruitless_polls_ > kMaxFruitlessPolls) {
    Stop("the core polls for ever an engine that has stopped");
  }
  return status;
}

void Thread::Stall(const std::function<void()>& wait) {
  ledger_.Stall(&RunCounters::dma_stall_cycles, Span::Kind::kStall, wait);
}

void Thread::ExpectNoCopy(const std::string& event) {
  Blame(engine_.violation());
  if (engine_.InFlight() > 0) Stop(event + " while a copy may still be running");
}

void Thread::Blame(std::string fault) {
  if (fault.empty() || !fault_.empty()) return;
  fault_ = std::move(fault);
  fault_pc_ = pc_;
}

void Thread::Stop(std::string fault) {
  Blame(std::move(fault));
  stopped_ = true;
}

}  // namespace sluice::hexagon::sim
