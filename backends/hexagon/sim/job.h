// What the simulator hands to the machine model inside QEMU, and gets back.
// Nothing that runs inside QEMU uses more than the C++ standard library.

#ifndef BACKENDS_HEXAGON_SIM_JOB_H_
#define BACKENDS_HEXAGON_SIM_JOB_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "backends/hexagon/sim/harness.h"
#include "backends/hexagon/sim/lender.h"
#include "backends/sim/timeline.h"
#include "core/pass/run_counters.h"

namespace sluice::hexagon::sim {

using sluice::sim::kNoLayer;
using sluice::sim::LayerMark;
using sluice::sim::Span;

// The files of a run, in its working folder.
inline constexpr char kJobFile[] = "job";
inline constexpr char kOutcomeFile[] = "outcome";

// No two regions share a page.
inline constexpr int kPageBits = 16;

// Bytes that the program may touch. Touching any other is a fault.
struct Region {
  std::string name;
  uint32_t begin = 0;
  uint32_t size = 0;
  bool core_reads = true;
  bool core_writes = true;
  bool dma_reads = true;
  bool dma_writes = true;
  bool cached = true;
  bool warm = false;           // An earlier call would have left its lines in L2.
  uint32_t scalar_cycles = 0;  // Added for each scalar load or store.

  auto Fields() {
    return std::tie(name, begin, size, core_reads, core_writes, dma_reads, dma_writes, cached, warm,
                    scalar_cycles);
  }
};

struct CacheModel {
  uint32_t bytes = 0;
  uint32_t line_bytes = 1;  // A power of two.
  uint32_t miss_cycles = 0;
};

// As docs/simulator.md describes it.
struct CoreModel {
  uint32_t interlock_cycles = 0;
  uint32_t unaligned_cycles = 0;
  uint32_t slow_instruction_cycles = 0;
  uint32_t reload_cycles = 0;
  CacheModel l1;
  uint32_t l1_ways = 1;
  uint32_t l1_fills = 1;
  CacheModel l2;
  uint32_t warm_lines = 0;
};

// When a copy's bytes move, in the order of DmaMode. Its timing is the same in every mode.
enum class Completion : uint8_t { kTimed, kLate, kEager, kRandom };

struct EngineModel {
  uint32_t descriptor_cycles = 0;
  uint32_t row_cycles = 0;
  uint32_t bytes_per_cycle = 1;
  bool wide_descriptors = false;
  Completion completion = Completion::kTimed;
  uint64_t seed = 0;
};

// A nudge is a poll that only keeps the engine going, and so is no wait.
enum class DmaOp : uint8_t { kStart, kLink, kRelease, kPoll, kNudge, kWait, kPause };

// What the timing model must know of a packet of the program.
struct Packet {
  uint32_t address = 0;
  // Sets of vector registers: those that it writes, and those that it reads a stage early.
  uint32_t results = 0;
  uint32_t early_operands = 0;
  // What it does to memory through HVX.
  bool loads = false;
  bool stores = false;
  bool unaligned = false;
  bool gathers = false;  // Or scatters.
  bool slow = false;
  // Instructions that a load or a store has since replaced (see encoding.h).
  std::optional<DmaOp> dma;
  std::optional<uint32_t> prefetch_offset;
};

struct ThreadModel {
  uint32_t count = 1;  // With the caller's.
  uint32_t fork_cycles = 0;
  bool real = false;  // They run at once, so their models share nothing and their times are void.
  uint32_t workers = 0;  // The address of Lender::workers, if there are several threads.

  uint32_t MailboxOf(uint32_t thread) const {
    if (thread == 0 || !real) return kMemoryBase;
    return workers + thread * sizeof(Worker) + offsetof(Worker, mailbox);
  }
};

struct Job {
  CoreModel core;
  EngineModel engine;
  ThreadModel threads;
  std::vector<Region> regions;  // The first is the stack.
  std::vector<Packet> packets;  // By address.
  std::vector<LayerMark> marks;
  uint32_t harness_end = 0;             // Code below this costs nothing and is not checked.
  sluice::sim::CodeRange guest_printf;  // Nor is this.
  uint32_t entry = 0;                   // The clock starts here.
  bool trace = false;

  auto Fields() {
    return std::tie(core, engine, threads, regions, packets, marks, harness_end, guest_printf,
                    entry, trace);
  }
};

struct Outcome {
  std::string fault;  // Empty if the program broke no rule.
  uint32_t fault_pc = 0;
  std::vector<RunCounters> layers;  // Layer i is at i + 1, after kNoLayer.
  uint32_t stack_bytes = 0;
  std::vector<Span> timeline;
  bool forked = false;

  auto Fields() { return std::tie(fault, fault_pc, layers, stack_bytes, timeline, forked); }
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_JOB_H_
