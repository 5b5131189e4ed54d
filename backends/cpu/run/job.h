// What the runner and the AArch64 harness share. The harness maps the file kMemoryFile at
// kMemoryBase, and finds a Job there.

#ifndef BACKENDS_CPU_RUN_JOB_H_
#define BACKENDS_CPU_RUN_JOB_H_

#include <stdint.h>

namespace sluice::cpu {

inline constexpr char kMemoryFile[] = "memory";
// The program lies below it, and everything below 4 GiB, so that addresses fit 32 bits.
inline constexpr uint32_t kMemoryBase = 0x80000000;

struct Job {
  uint32_t memory_bytes;
  uint32_t structs[3];  // The library's arguments.
  uint32_t mapped;      // An array of sim::MappedTensor.
  uint32_t mapped_count;

  // The harness sets the rest.
  uint32_t returned;
  int32_t status;
  int32_t fault_signal;
  uint64_t fault_address;
  uint64_t fault_pc;
};

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_RUN_JOB_H_
