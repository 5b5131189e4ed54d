// A machine description, as plain structs.

#ifndef CORE_TARGET_TARGET_H_
#define CORE_TARGET_TARGET_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

struct Access {
  bool read = false;
  bool write = false;
};

// One memory. It may hold a workspace, which the application passes in, and constants, which are
// linked into it; the two have separate offsets.
struct Pool {
  // Who has one of their own, on a target with a device.
  enum class Scope : uint8_t { kProgram, kBlock, kThread };

  std::string name;
  int64_t size = 0;
  int64_t align = 1;  // Of its start, and of every buffer in it.
  Access core;
  Access dma;
  bool holds_constants = false;
  bool application_only = false;  // Only the application can obtain it, as with VTCM.
  std::string section;
  int64_t cycles_per_kib = 0;        // What the core pays to stream through it.
  int64_t scalar_access_cycles = 0;  // Added to each scalar load or store.
  bool constants_apart = false;      // Its constants do not count towards `size`.
  Scope scope = Scope::kProgram;

  bool HasWorkspace() const { return core.write || dma.write; }
};

struct DmaEngine {
  std::string name;

  // The block (ring, counters) that the planner reserves in a program that copies.
  std::string state_pool;
  int64_t state_bytes = 0;
  int64_t state_align = 1;
  int64_t ring_descriptors = 0;

  // What one descriptor can hold. An engine without a 2D mode has max_rows = 1.
  int64_t max_length = 0;
  int64_t max_width = 0;
  int64_t max_rows = 1;
  int64_t max_stride = 0;

  int64_t descriptor_cycles = 0;
  int64_t row_cycles = 0;
  int64_t bytes_per_cycle = 1;
  int64_t issue_cycles = 0;  // What the core spends to start a copy and wait for it.

  int64_t base_address = 0;
  int64_t channel = 0;
  int64_t queues = 0;  // How many it can tell apart; 0 for any number.

  int64_t Cycles(int64_t rows, int64_t bytes) const {
    return descriptor_cycles + rows * row_cycles + (bytes + bytes_per_cycle - 1) / bytes_per_cycle;
  }
};

struct Target {
  std::string name;
  std::string backend;

  std::string triple;
  std::string cpu;
  std::string features;
  std::string float_abi;
  bool position_independent = false;
  int64_t macs_per_cycle = 0;  // The limit that reports compare layers with; 0 if unknown.
  int64_t threads = 1;         // That can compute at once, each with a DMA engine of its own.
  int64_t fork_cycles = 0;     // To start tasks on them, and to join them again.

  std::vector<Pool> pools;  // Fastest first.
  std::vector<DmaEngine> dma_engines;
  std::map<std::string, std::string> backend_options;

  // With a device, parallel nests run there as grids, and the triple above is that of their host.
  std::string device_triple;
  std::string device_cpu;
  std::string device_features;

  bool HasDevice() const { return !device_triple.empty(); }
  // Null if there is none.
  const Pool* FindPool(std::string_view pool_name) const;
  // kProgram if there is no such pool.
  Pool::Scope ScopeOf(std::string_view pool_name) const;
  // The first pool with a workspace that the core can read and write, and that is not a thread's
  // own: where kernels compute.
  const Pool& FastPool() const;
  // The last such pool: where inputs, outputs and tensors that do not fit elsewhere live.
  const Pool& MainPool() const;
  // Whether those two differ, and DMA can move tiles between them.
  bool Streams() const { return !dma_engines.empty() && &FastPool() != &MainPool(); }
};

}  // namespace sluice

#endif  // CORE_TARGET_TARGET_H_
