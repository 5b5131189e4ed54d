// Sorts Thumb instructions, Helium's among them, into the classes that the timing model tells
// apart.

#ifndef BACKENDS_CORTEX_M_QEMU_DECODE_H_
#define BACKENDS_CORTEX_M_QEMU_DECODE_H_

#include <cstdint>

namespace sluice::cortex_m {

struct Instruction {
  enum class Kind : uint8_t {
    kOther,
    kLoad,  // Of one register.
    kPair,  // ldrd and strd.
    kList,  // Loads or stores `count` words.
    kDivide,
    kLoopEnd,
    kVectorMemory,
    kGather,          // Or a scatter, of `count` lanes.
    kVectorMultiply,  // With floats, and reductions across the lanes.
    kVectorInteger,
  };

  Kind kind = Kind::kOther;
  uint8_t count = 0;
  // For kLoad, sets of core registers: what it loads, and what its address is made of.
  uint16_t loaded = 0;
  uint16_t address_registers = 0;
  // It moves halfwords or words, and QEMU lets their addresses be unaligned.
  bool may_be_unaligned = false;
  // For a vector access, the bytes of a lane in memory, to which a chip needs it to be aligned.
  uint8_t lane_bytes = 1;
};

// Whether an instruction that starts with this halfword has a second.
inline bool StartsWide(uint16_t half) { return half >= 0xE800; }

// `code` is a narrow instruction, or a wide one with its first halfword on top. An undefined
// encoding may get any class.
Instruction DecodeThumb(uint32_t code);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_QEMU_DECODE_H_
