// The little that the simulator must know of Hexagon's instruction encoding.

#ifndef BACKENDS_HEXAGON_SIM_ENCODING_H_
#define BACKENDS_HEXAGON_SIM_ENCODING_H_

#include <cstdint>
#include <optional>
#include <span>

#include "backends/hexagon/sim/job.h"

namespace sluice::hexagon::sim {

struct DmaReplacement {
  DmaOp op;
  uint32_t word;
};

// QEMU cannot decode a DMA instruction, and its plugins cannot read registers.
// So each becomes one load or store that shows its operands to the model:
//
//   dmstart(Rs), release(Rs):at     memw(gp + Mailbox::operand) = Rs
//   dmlink(Rs, Rt)                  memw(Rs) = Rt
//   Rd = dmpoll, dmwait, dmpause    Rd = memw(gp + Mailbox::status)
std::optional<DmaReplacement> ReplaceDmaInstruction(uint32_t word);

// What a packet does to memory through HVX.
struct VectorUse {
  bool loads = false;
  bool stores = false;
  bool gathers = false;  // Or scatters.
};

VectorUse FindVectorUse(std::span<const uint32_t> packet);

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_ENCODING_H_
