#include "backends/cortex_m/qemu/board.h"

#include <array>
#include <bit>
#include <string>

#include "absl/strings/str_cat.h"

namespace sluice::cortex_m {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr Memory kSram = {0x20000000, 512 * kMiB};
constexpr int64_t kStackGuardBytes = 8 * kMiB;
constexpr Memory kPeripherals = {0x40000000, 512 * kMiB};

constexpr std::array<Board, 2> kBoards = {{
    {"mps2-an505", true, {0x10000000, 4 * kMiB}, {0x30000000, 32 << 10}, {0x80000000, 16 * kMiB}},
    {"mps2-an386", false, {0x00000000, 4 * kMiB}, {0x20000000, 4 * kMiB}, {0x21000000, 16 * kMiB}},
}};

constexpr uint32_t kMpuControl = 0xE000ED94;
constexpr uint32_t kMpuRegionNumber = 0xE000ED98;
constexpr uint32_t kMpuRegionBase = 0xE000ED9C;
constexpr uint32_t kMpuRegionExtent = 0xE000EDA0;  // Armv7's RASR, and Armv8's RLAR.
constexpr uint32_t kMpuAttributes = 0xE000EDC0;    // Armv8's MAIR0.
constexpr uint32_t kEnable = 1;
constexpr uint32_t kNormalMemory = 0x44;

enum class Permission : uint8_t { kNone, kRead, kWrite };

std::array<uint32_t, 2> Armv7Region(const Memory& memory, Permission permission) {
  constexpr uint32_t kAccess[] = {0, 6, 3};
  constexpr uint32_t kNormal = 1 << 19;
  const uint32_t size = std::countr_zero<uint64_t>(memory.bytes) - 1;
  return {memory.address,
          kAccess[static_cast<int>(permission)] << 24 | kNormal | size << 1 | kEnable};
}

std::array<uint32_t, 2> Armv8Region(const Memory& memory, Permission permission) {
  constexpr uint32_t kGranule = 32;
  const uint32_t access = permission == Permission::kRead ? 3 : 1;
  return {memory.address | access << 1,
          static_cast<uint32_t>(memory.address + memory.bytes - kGranule) | kEnable};
}

}  // namespace

absl::StatusOr<Board> FindBoard(const Target& target) {
  const auto option = target.backend_options.find("qemu_board");
  for (const Board& board : kBoards) {
    if (option != target.backend_options.end() && option->second == board.name) return board;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("target ", target.name, ": to run it, set the backend option qemu_board to ",
                   std::string(kBoards[0].name), " or ", std::string(kBoards[1].name)));
}

std::vector<RegisterWrite> ProtectMemory(const Board& board) {
  std::vector<RegisterWrite> writes;
  uint32_t regions = 0;
  const auto add = [&](const Memory& memory, Permission permission) {
    const auto [base, extent] = (board.is_armv8 ? Armv8Region : Armv7Region)(memory, permission);
    writes.insert(
        writes.end(),
        {{kMpuRegionNumber, regions++}, {kMpuRegionBase, base}, {kMpuRegionExtent, extent}});
  };
  for (const Memory& memory : {kSram, kPeripherals, board.main}) add(memory, Permission::kWrite);
  // Armv7's regions are aligned to their sizes, and a later one overrides. Armv8's may not overlap.
  if (board.is_armv8) {
    add({board.code.address + kVectorBytes, board.code.bytes - kVectorBytes}, Permission::kRead);
    writes.push_back({kMpuAttributes, kNormalMemory});
  } else {
    add(board.code, Permission::kRead);
    add({board.code.address, kVectorBytes}, Permission::kNone);
    add({static_cast<uint32_t>(board.main.address - kStackGuardBytes), kStackGuardBytes},
        Permission::kNone);
  }
  writes.push_back({kMpuControl, kEnable});
  return writes;
}

}  // namespace sluice::cortex_m
