#include "backends/hexagon/sim/encoding.h"

#include <cstddef>

#include "backends/hexagon/sim/harness.h"

namespace sluice::hexagon::sim {
namespace {

// These two bits end packets and loops. Zero marks a pair of short instructions.
constexpr uint32_t kParseBits = 3 << 14;

constexpr uint32_t kRs = 31 << 16;
constexpr uint32_t kRt = 31 << 8;
constexpr uint32_t kRd = 31;

constexpr uint32_t kStoreWord = 0xA1800000;
constexpr uint32_t kStoreOperand = 0x48800000 | offsetof(Mailbox, operand) / 4;
constexpr uint32_t kLoadStatus = 0x49800000 | offsetof(Mailbox, status) / 4 << 5;

struct DmaEncoding {
  DmaOp op;
  uint32_t opcode;
  uint32_t registers;
};

constexpr DmaEncoding kDmaEncodings[] = {
    {DmaOp::kStart, 0xA6000020, kRs},   {DmaOp::kLink, 0xA6000040, kRs | kRt},
    {DmaOp::kRelease, 0xA0E0000C, kRs}, {DmaOp::kPoll, 0xA8000040, kRd},
    {DmaOp::kWait, 0xA8000020, kRd},    {DmaOp::kPause, 0xA8000060, kRd},
};

}  // namespace

std::optional<DmaReplacement> ReplaceDmaInstruction(uint32_t word) {
  const uint32_t parse = word & kParseBits;
  if (parse == 0) return std::nullopt;
  for (const auto& [op, opcode, registers] : kDmaEncodings) {
    if ((word & ~(kParseBits | registers)) != opcode) continue;
    if (registers == kRs) return DmaReplacement{op, kStoreOperand | parse | (word & kRs) >> 8};
    const uint32_t instruction = registers == kRd ? kLoadStatus : kStoreWord;
    return DmaReplacement{op, instruction | parse | (word & registers)};
  }
  return std::nullopt;
}

VectorUse FindVectorUse(std::span<const uint32_t> packet) {
  VectorUse use;
  for (const uint32_t word : packet) {
    if ((word & kParseBits) == 0 || word >> 27 != 0b00101) continue;
    // Stores under a vector predicate share their top bits with predicated loads.
    const bool masked_store = (word >> 23 & 1) != 0 && (word >> 6 & 3) == 0;
    if (word >> 24 == 0x2F) {
      use.gathers = true;
    } else if ((word >> 21 & 1) != 0 || masked_store) {
      use.stores = true;
    } else {
      use.loads = true;
    }
  }
  return use;
}

}  // namespace sluice::hexagon::sim
