// The boards that QEMU emulates.

#ifndef BACKENDS_CORTEX_M_QEMU_BOARD_H_
#define BACKENDS_CORTEX_M_QEMU_BOARD_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/cortex_m/qemu/job.h"
#include "core/target/target.h"

namespace sluice::cortex_m {

// The start of the code's memory holds only the vectors, so that a null pointer can fault.
inline constexpr uint32_t kVectorBytes = 1024;

// Each size is a power of two, and divides its address.
struct Memory {
  uint32_t address;
  int64_t bytes;
};

struct Board {
  std::string_view name;
  bool is_armv8;
  Memory code;  // With the constants.
  Memory fast;  // For the target's fast pool, if it fits.
  Memory main;  // For all else, the library's static pools included.
};

absl::StatusOr<Board> FindBoard(const Target& target);

// Sets the MPU to forbid writes to the code, and any access near a null pointer or just below
// `main`, where the stack ends. QEMU itself lets those pass.
std::vector<RegisterWrite> ProtectMemory(const Board& board);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_QEMU_BOARD_H_
