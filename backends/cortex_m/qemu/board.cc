#include "backends/cortex_m/qemu/board.h"

#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice::cortex_m {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr Memory kSram = {0x20000000, 512 * kMiB};
constexpr int64_t kStackGuardBytes = 8 * kMiB;
constexpr Memory kPeripherals = {0x40000000, 512 * kMiB};

constexpr Board Armv7Board(std::string_view name, uint32_t main_address) {
  return {.name = name,
          .core = CoreModel::kM4,
          .is_armv8 = false,
          .vectors = 0,
          .code = {0, 4 * kMiB},
          .sram = kSram,
          .fast = {0x20000000, 4 * kMiB},
          .main = {main_address, 16 * kMiB}};
}

constexpr Board kBoards[] = {
    Armv7Board("mps2-an385", 0x21000000),
    Armv7Board("mps2-an386", 0x21000000),
    Armv7Board("mps2-an500", 0x60000000),
    {.name = "mps2-an505",
     .core = CoreModel::kM4,
     .is_armv8 = true,
     .vectors = 0x10000000,
     .code = {0x10000000, 4 * kMiB},
     .sram = kSram,
     .fast = {0x30000000, 32 << 10},
     .main = {0x80000000, 16 * kMiB}},
    // `main` starts inside the DDR, so that the MPU can leave a gap below it.
    {.name = "mps3-an547",
     .core = CoreModel::kM55,
     .is_armv8 = true,
     .vectors = 0,
     .code = {0x28000000, 8 * kMiB},
     .sram = {0x20000000, 128 * kMiB},
     .fast = {0x21000000, 4 * kMiB},
     .main = {0x68000000, 128 * kMiB}},
};

constexpr uint32_t kConfigurationAndControl = 0xE000ED14;
constexpr uint32_t kTrapUnaligned = 1 << 3;
constexpr uint32_t kAlignStack = 1 << 9;  // As at reset.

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

// Armv6-M and the baseline of Armv8-M, whose code runs here on a core that allows more, and code
// for firmware that traps unaligned accesses.
bool NeedsAlignment(const Target& target) {
  return absl::StrContains(target.triple, "v6m") || absl::StrContains(target.triple, "v8m.base") ||
         absl::StrContains(target.features, "+strict-align");
}

}  // namespace

absl::StatusOr<Board> FindBoard(const Target& target) {
  const auto option = target.backend_options.find("qemu_board");
  std::vector<std::string> names;
  for (const Board& board : kBoards) {
    if (option != target.backend_options.end() && option->second == board.name) return board;
    names.emplace_back(board.name);
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "target ", target.name, ": to run it, set the backend option qemu_board to one of ",
      absl::StrJoin(names, ", ")));
}

std::vector<RegisterWrite> EnableFaults(const Board& board, const Target& target) {
  std::vector<RegisterWrite> writes;
  uint32_t regions = 0;
  const auto add = [&](const Memory& memory, Permission permission) {
    const auto [base, extent] = (board.is_armv8 ? Armv8Region : Armv7Region)(memory, permission);
    writes.insert(
        writes.end(),
        {{kMpuRegionNumber, regions++}, {kMpuRegionBase, base}, {kMpuRegionExtent, extent}});
  };
  for (const Memory& memory : {board.sram, kPeripherals, board.main})
    add(memory, Permission::kWrite);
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
  if (NeedsAlignment(target)) {
    writes.push_back({kConfigurationAndControl, kAlignStack | kTrapUnaligned});
  }
  return writes;
}

}  // namespace sluice::cortex_m
