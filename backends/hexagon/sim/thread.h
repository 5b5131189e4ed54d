// One hardware thread of the timing model. It is told what the core does, checks it, and keeps its
// clock, the caches and its DMA engine in step.

#ifndef BACKENDS_HEXAGON_SIM_THREAD_H_
#define BACKENDS_HEXAGON_SIM_THREAD_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "backends/hexagon/sim/bus.h"
#include "backends/hexagon/sim/caches.h"
#include "backends/hexagon/sim/engine.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/ledger.h"
#include "backends/hexagon/sim/memory.h"
#include "backends/sim/clock.h"

namespace sluice::hexagon::sim {

class Thread {
 public:
  Thread(const Job& job, uint32_t index, Memory& memory, SharedCaches& caches, Bus& bus);

  Ledger& ledger() { return ledger_; }

  // Its accesses follow.
  void Issue(const Packet& packet);

  void ScalarAccess(uint32_t address, uint32_t size, bool store);
  void VectorAccess(uint32_t address, uint32_t size, bool store);
  // Any address will do.
  void Prefetch(uint32_t address);

  // `operand` is the descriptor, or for a link the tail. Returns the status
  // that a poll, wait or pause reads.
  EngineStatus RunDma(DmaOp op, uint32_t operand);

  // The program cannot go on. A DMA error does not stop it: it must return.
  bool stopped() const { return stopped_; }

  // It is a fault if a copy may be in flight at this `event`, such as "a task ends".
  void ExpectNoCopy(const std::string& event);

  // The first rule that it broke, or nothing.
  const std::string& fault() const { return fault_; }
  uint32_t fault_pc() const { return fault_pc_; }
  // How deep into the caller's stack it has reached.
  uint32_t stack_bytes() const { return stack_bytes_; }

 private:
  const Region* Access(uint32_t address, uint32_t size, bool store);
  void Submit(DmaOp op, uint32_t operand);
  EngineStatus StallUntil(uint64_t time);
  // Whatever time `wait` takes is spent waiting for a copy.
  void Stall(const std::function<void()>& wait);
  void Blame(std::string fault);
  void Stop(std::string fault);

  CoreModel model_;
  Ledger ledger_;
  sluice::sim::Clock& clock_;
  Memory& memory_;
  Caches caches_;
  Engine engine_;

  // When each vector register can be read early.
  std::array<uint64_t, 32> ready_ = {};
  uint32_t pc_ = 0;
  uint32_t fruitless_polls_ = 0;
  bool stopped_ = false;
  std::vector<Span> submitted_;
  std::string fault_;
  uint32_t fault_pc_ = 0;
  uint32_t stack_bytes_ = 0;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_THREAD_H_
