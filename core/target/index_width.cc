#include "core/target/index_width.h"

#include <cstdint>

#include "llvm/TargetParser/Triple.h"

namespace sluice {

int IndexBits(const Target& target) {
  // Without a triple the target is this machine. The code generator refuses one that it does not
  // know.
  const int bits = llvm::Triple(target.triple).getArchPointerBitWidth();
  return bits != 0 ? bits : 8 * sizeof(intptr_t);
}

}  // namespace sluice
