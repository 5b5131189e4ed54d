// Small faults of the kinds that passes make, for the checker to catch.

#ifndef TOOLS_RANDOM_PROGRAMS_MUTATE_H_
#define TOOLS_RANDOM_PROGRAMS_MUTATE_H_

#include <array>
#include <cstdint>
#include <optional>

#include "core/ir/ir.h"
#include "tools/random_programs/dice.h"

namespace sluice::random_programs {

enum class Mutation : uint8_t {
  kDeleteWait,
  kLoosenWait,
  kDeleteCommit,
  kDropVersion,
  kShiftOffset,
  kShiftSubscript,
  kDeleteWrite,
  kDropIndex,
  kShortenStep,
  kChangeStride,
  kShareBuffer,
  kShrinkFrames,
  kMakeParallel,
};
inline constexpr std::array kMutationNames = {
    "delete a wait",       "loosen a wait",     "delete a commit", "drop a version",
    "shift an offset",     "shift a subscript", "delete a write",  "drop a loop index",
    "shorten a step",      "change a stride",   "share a buffer",  "shrink the frames",
    "make a loop parallel"};

// Nothing if the module has no place for that mutation.
std::optional<Module> Mutate(Module module, Mutation mutation, Dice& dice);

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_MUTATE_H_
