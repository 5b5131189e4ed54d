// The timing model. It is told what the core does, checks it, and keeps the
// clock, the cache and the DMA engine in step.

#ifndef BACKENDS_HEXAGON_SIM_MACHINE_H_
#define BACKENDS_HEXAGON_SIM_MACHINE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "backends/hexagon/sim/cache.h"
#include "backends/hexagon/sim/engine.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/memory.h"

namespace sluice::hexagon::sim {

class Machine {
 public:
  Machine(const Job& job, uintptr_t host_base);

  // A kernel of this layer starts. The copies and stalls since the last kernel count as its own.
  void EnterLayer(int32_t layer);

  void RunPackets(uint32_t count, uint32_t pc) {
    pc_ = pc;
    Charge(current_->packets, count);
    engine_.AdvanceTo(now_);
  }

  void ScalarAccess(uint32_t address, uint32_t size, bool store);
  void VectorAccess(uint32_t address, uint32_t size, bool store);

  // `operand` is the descriptor, or for a link the tail. Returns the status
  // that a poll, wait or pause reads.
  EngineStatus RunDma(DmaOp op, uint32_t operand);

  // The program cannot go on. A DMA error does not stop it: it must return.
  bool stopped() const { return stopped_; }

  Memory& memory() { return memory_; }

  Outcome Finish();

 private:
  void Charge(uint64_t& cause, uint64_t cycles) {
    now_ += cycles;
    cause += cycles;
  }

  const Region* Access(uint32_t address, uint32_t size, bool store);
  void Submit(DmaOp op, uint32_t operand);
  EngineStatus StallUntil(uint64_t time);
  void ClaimDma();
  void EndCompute();
  void Record(const Span& span);
  void Blame(std::string fault);
  void Stop(std::string fault);

  Memory memory_;
  Cache cache_;
  Engine engine_;
  uint32_t miss_cycles_;
  bool trace_;

  uint64_t now_ = 0;
  uint32_t pc_ = 0;
  int32_t layer_ = kNoLayer;
  Counters* current_ = nullptr;
  uint64_t compute_begin_ = 0;
  // What no layer has claimed yet.
  Counters unclaimed_;
  size_t first_unclaimed_span_ = 0;
  uint32_t fruitless_polls_ = 0;
  bool stopped_ = false;
  std::vector<Span> submitted_;
  Outcome outcome_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_MACHINE_H_
