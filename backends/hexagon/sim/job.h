// What the simulator hands to the machine model inside QEMU, and gets back.
// Nothing that runs inside QEMU uses more than the C++ standard library.

#ifndef BACKENDS_HEXAGON_SIM_JOB_H_
#define BACKENDS_HEXAGON_SIM_JOB_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sluice::hexagon::sim {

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
  uint32_t scalar_cycles = 0;  // Added for each scalar load or store.
};

struct CacheModel {
  uint32_t bytes = 0;
  uint32_t line_bytes = 1;  // A power of two.
  uint32_t miss_cycles = 0;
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

enum class DmaOp : uint8_t { kStart, kLink, kRelease, kPoll, kWait, kPause };

// A DMA instruction, since replaced by a load or a store.
struct DmaSite {
  uint32_t address;
  DmaOp op;
};

// From the packet at `address` on, cycles belong to `layer`.
struct LayerMark {
  uint32_t address;
  int32_t layer;
};

struct Job {
  CacheModel cache;
  EngineModel engine;
  std::vector<Region> regions;  // The first is the stack.
  std::vector<DmaSite> sites;
  std::vector<LayerMark> marks;
  uint32_t harness_end = 0;  // Code below this costs nothing and is not checked.
  uint32_t entry = 0;        // The clock starts here.
  bool trace = false;
};

struct Counters {
  uint64_t packets = 0;
  uint64_t dma_stall = 0;
  uint64_t cache_miss = 0;
  uint64_t scalar_access = 0;
  uint64_t dma_busy = 0;
  uint64_t dma_bytes = 0;

  Counters& operator+=(const Counters& other);
};

inline constexpr int32_t kNoLayer = -1;

struct Span {
  enum class Kind : uint8_t { kCompute, kStall, kTransfer };  // As TraceEvent::Kind.

  Kind kind;
  int32_t layer;
  uint64_t begin;
  uint64_t end;
  uint64_t bytes = 0;
};

struct Outcome {
  std::string fault;  // Empty if the program broke no rule.
  uint32_t fault_pc = 0;
  std::vector<Counters> layers;  // Layer i is at i + 1, after kNoLayer.
  uint32_t stack_bytes = 0;
  std::vector<Span> timeline;
};

// Both ends come from one build, so the encoding has no version.
std::string Encode(Job job);
std::string Encode(Outcome outcome);
std::optional<Job> DecodeJob(const std::string& bytes);
std::optional<Outcome> DecodeOutcome(const std::string& bytes);

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_JOB_H_
