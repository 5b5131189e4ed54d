// The boards that QEMU emulates.

#ifndef BACKENDS_CORTEX_M_QEMU_BOARD_H_
#define BACKENDS_CORTEX_M_QEMU_BOARD_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cortex_m/qemu/job.h"
#include "backends/cortex_m/qemu/timing.h"
#include "core/target/target.h"

namespace sluice::cortex_m {

// No code starts before this offset, so that a null pointer can fault.
inline constexpr uint32_t kVectorBytes = 1024;

// Each size is a power of two, and divides its address.
struct Memory {
  uint32_t address;
  int64_t bytes;
};

struct Board {
  std::string_view name;
  CoreModel core;
  bool is_armv8;
  uint32_t vectors;  // Where the core looks for them at reset.
  Memory code;       // With the constants.
  Memory sram;       // The range of addresses that holds the board's small RAMs, `fast` among them.
  Memory fast;       // For the target's fast pool, if it fits.
  Memory main;       // For all else, the library's static pools included.
};

absl::StatusOr<Board> FindBoard(const Target& target);

// Makes faults of what QEMU itself lets pass: writes to the code, any access near a null pointer or
// just below `main`, where the stack ends, and unaligned accesses if the target's core has none.
std::vector<RegisterWrite> EnableFaults(const Board& board, const Target& target);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_QEMU_BOARD_H_
