#include "backends/cortex_m/qemu/decode.h"

#include <bit>
#include <cstdint>
#include <string_view>

namespace sluice::cortex_m {
namespace {

using enum Instruction::Kind;

constexpr uint32_t kSp = 13;
constexpr uint32_t kPc = 15;

// Bits from the highest, as Arm's manual draws them. A dot is either value.
class Pattern {
 public:
  consteval Pattern(const char* bits) {  // NOLINT(google-explicit-constructor)
    for (const char bit : std::string_view(bits)) {
      if (bit == ' ') continue;
      mask_ = mask_ << 1 | (bit != '.');
      value_ = value_ << 1 | (bit == '1');
    }
  }

  bool Matches(uint32_t code) const { return (code & mask_) == value_; }

 private:
  uint32_t mask_ = 0;
  uint32_t value_ = 0;
};

class Code {
 public:
  explicit Code(uint32_t bits) : bits_(bits) {}

  bool Is(Pattern pattern) const { return pattern.Matches(bits_); }
  uint32_t Field(int high, int low) const { return bits_ >> low & ((2U << (high - low)) - 1); }
  bool Bit(int index) const { return Field(index, index) != 0; }
  // The set that holds only the register which a field names.
  uint32_t Register(int high, int low) const { return 1U << Field(high, low); }

 private:
  uint32_t bits_;
};

Instruction Load(uint32_t loaded, uint32_t address_registers, bool may_be_unaligned) {
  return {.kind = kLoad,
          .loaded = static_cast<uint16_t>(loaded),
          .address_registers = static_cast<uint16_t>(address_registers),
          .may_be_unaligned = may_be_unaligned};
}

Instruction Store(bool may_be_unaligned) { return {.may_be_unaligned = may_be_unaligned}; }

Instruction List(uint32_t words) { return {.kind = kList, .count = static_cast<uint8_t>(words)}; }

Instruction VectorAccess(uint32_t log_lane_bytes) {
  return {.kind = kVectorMemory,
          .may_be_unaligned = log_lane_bytes > 0,
          .lane_bytes = static_cast<uint8_t>(1 << log_lane_bytes)};
}

// A lane may be narrower in memory than in the register.
Instruction Gather(uint32_t log_bytes_in_memory, uint32_t log_bytes_in_register) {
  Instruction gather = VectorAccess(log_bytes_in_memory);
  gather.kind = kGather;
  gather.count = 16 >> log_bytes_in_register;
  return gather;
}

Instruction DecodeNarrow(Code code) {
  if (code.Is("0100 1... .... ....")) return Load(code.Register(10, 8), 1 << kPc, false);
  if (code.Is("1001 1... .... ....")) return Load(code.Register(10, 8), 1 << kSp, false);
  if (code.Is("0101 .... .... ....")) {  // With a register as the offset.
    const bool is_byte = code.Is("0101 .10. .... ....") || code.Is("0101 011. .... ....");
    if (code.Field(11, 9) < 3) return Store(!is_byte);
    return Load(code.Register(2, 0), code.Register(5, 3) | code.Register(8, 6), !is_byte);
  }
  if (code.Is("011. .... .... ....") || code.Is("1000 .... .... ....")) {  // With a constant.
    const bool is_byte = code.Bit(12);
    return code.Bit(11) ? Load(code.Register(2, 0), code.Register(5, 3), !is_byte)
                        : Store(!is_byte);
  }
  if (code.Is("1011 .10. .... ....")) return List(std::popcount(code.Field(8, 0)));  // push, pop
  if (code.Is("1100 .... .... ....")) return List(std::popcount(code.Field(7, 0)));
  return {};
}

Instruction DecodeSingleAccess(Code code) {
  const uint32_t log_bytes = code.Field(22, 21);
  if (!code.Bit(20)) return Store(log_bytes > 0);
  if (code.Field(15, 12) == kPc && log_bytes < 2) return {};  // A preload.
  const bool has_index = !code.Bit(23) && code.Field(19, 16) != kPc && code.Field(11, 6) == 0;
  return Load(code.Register(15, 12), code.Register(19, 16) | (has_index ? code.Register(3, 0) : 0),
              log_bytes > 0);
}

Instruction DecodeMultipleAccess(Code code) {
  if (code.Is("1110 1000 1001 1111 .... .... .... ....")) return {};  // clrm
  if (!code.Bit(22)) return List(std::popcount(code.Field(15, 0)));
  if (code.Bit(24) || code.Bit(21)) return {.kind = kPair};
  // What is left is exclusive or ordered accesses, and table branches.
  const bool is_table_branch = code.Bit(23) && code.Field(7, 5) == 0;
  if (!code.Bit(20) || is_table_branch) return {};
  return Load(code.Register(15, 12), code.Register(19, 16), false);
}

Instruction DecodeFloatAccess(Code code) {
  if (code.Is("1110 1101 ..01 .... .... .... .... ....")) {
    return Load(0, code.Register(19, 16), false);
  }
  // vstr; moves between registers and lazy saves; vscclrm.
  if (code.Is("1110 1101 ..00 .... .... .... .... ....") ||
      code.Is("1110 1100 0... .... .... .... .... ....") ||
      code.Is("1110 1100 1.01 1111 .... .... .... ....")) {
    return {};
  }
  return List(code.Field(7, 0));
}

Instruction DecodeVectorAccess(Code code) {
  if (code.Is("1110 1100 0.0. .... .... .... .... ....")) return {};  // vmov of two lanes
  if (code.Is("111. 1100 1.0. .... ...0 .... .... ....")) {           // A base and a vector.
    return Gather(code.Bit(6) * 2 + code.Bit(4), code.Field(8, 7));
  }
  if (code.Is("1111 1101 .... .... ...1 .... .... ....")) {  // A vector and a constant.
    return Gather(2 + code.Bit(8), 2 + code.Bit(8));
  }
  if (code.Field(8, 7) == 3) return {};                  // Of a system register.
  if (!code.Bit(12)) return VectorAccess(code.Bit(19));  // It widens or narrows.
  Instruction access = VectorAccess(code.Field(8, 7));
  access.may_be_unaligned |= code.Bit(28);  // vld2 and the like move words, whatever their lanes.
  return access;
}

struct Row {
  Pattern pattern;
  Instruction::Kind kind;
};

// The first row that matches decides.
constexpr Row kArithmetic[] = {
    {"1111 1011 10.1 .... .... .... 1111 ....", kDivide},
    {"1111 0000 00.. 1111 1100 .... .... ...1", kLoopEnd},
    {"1110 1110 1..0 .... .... 1011 ...1 ....", kVectorInteger},  // vdup

    {"1111 1110 0.11 ...1 .... 1111 .1.0 1101", kOther},           // vpst, vpnot
    {"111. 1110 1... .... .... 111. .0.. ....", kVectorMultiply},  // Reductions.
    {"111. 1110 1... .... .... 111. .... ....", kVectorInteger},   // Long and narrow shifts.
    {"111. 1110 0.11 11.1 .... 1110 .0.0 ...1", kVectorMultiply},  // vcvtb, vmaxnma
    {"111. 1110 0.11 ...1 .... 1110 .0.0 ...1", kVectorInteger},   // vmovn, vmaxa, vshll
    {"111. 1110 0.11 ...1 ...1 1110 .110 ....", kVectorInteger},   // Shifts by a scalar.
    {"1111 1110 0... ...1 ...1 1110 .110 ....", kVectorInteger},   // vbrsr
    {"111. 1110 0... .... .... 1110 .... ....", kVectorMultiply},
    {"1111 1110 0.11 ...1 ...0 1111 .0.0 ...1", kVectorInteger},   // vpsel
    {"111. 1110 0.11 ...0 .... 1111 .0.0 ...0", kVectorInteger},   // vadc, vsbc
    {"111. 1110 0.11 .... .... 1111 .... ....", kVectorMultiply},  // Floats, vqdmull.
    {"111. 1110 0... .... .... 1111 .... ....", kVectorInteger},

    {"111. 1111 0... .... .... 11.. .... ....", kVectorMultiply},  // Floats.
    {"111. 1111 0... .... .... 10.1 .... ....", kVectorMultiply},  // vmul, vqdmulh
    {"111. 1111 1.00 0... .... 1111 0101 ....", kVectorMultiply},  // vmov of a float
    {"111. 1111 1.1. .... .... 11.. ...1 ....", kVectorMultiply},  // vcvt to fixed point
    {"1111 1111 1.11 ..1. .... .... ...0 ....", kVectorMultiply},  // vcvt, vrint
    {"1111 1111 1.11 ..01 .... .1.. ...0 ....", kVectorMultiply},  // vabs and vneg of floats
    {"111. 1111 .... .... .... .... .... ....", kVectorInteger},

    {"1111 110. .... .... .... 1000 .... ....", kVectorMultiply},  // Complex floats.
};

Instruction DecodeWide(Code code) {
  if (code.Is("1111 100. .... .... .... .... .... ....")) return DecodeSingleAccess(code);
  if (code.Is("1110 100. .... .... .... .... .... ....")) return DecodeMultipleAccess(code);
  if (code.Is("1110 110. .... .... .... 10.. .... ....")) return DecodeFloatAccess(code);
  if (code.Is("111. 110. .... .... .... 111. .... ....")) return DecodeVectorAccess(code);
  for (const Row& row : kArithmetic) {
    if (code.Is(row.pattern)) return {.kind = row.kind};
  }
  return {};
}

}  // namespace

Instruction DecodeThumb(uint32_t code) {
  return code <= UINT16_MAX ? DecodeNarrow(Code(code)) : DecodeWide(Code(code));
}

}  // namespace sluice::cortex_m
