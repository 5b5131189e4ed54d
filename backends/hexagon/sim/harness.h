// What the simulator and the harness share. It starts the file that holds the run's memory.

#ifndef BACKENDS_HEXAGON_SIM_HARNESS_H_
#define BACKENDS_HEXAGON_SIM_HARNESS_H_

#include <stdint.h>

namespace sluice::hexagon::sim {

inline constexpr char kMemoryFile[] = "memory";
// Where the harness maps it: above the largest program, and QEMU's own stack.
inline constexpr uint32_t kMemoryBase = 0x50000000;

// The harness points the global pointer here, and replaced instructions use it.
struct Mailbox {
  uint32_t operand;  // Of a dmstart, a release or a dcfetch.
  uint32_t status;   // For a dmpoll, dmwait or dmpause.
  uint32_t pc;       // Where the program is. It outlives a crash.
};

// Addresses are the program's. The MappedTensors follow.
struct Control {
  Mailbox mailbox;
  uint32_t memory_bytes;
  uint32_t stack_top;
  uint32_t arguments[3];
  uint32_t mapped_tensors;
  uint32_t returned;  // The harness sets this and the result.
  int32_t result;
  uint32_t lender;  // With several threads, the address of a Lender.
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_HARNESS_H_
