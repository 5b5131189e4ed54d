// The passes under test, on a small machine whose copies are cheap enough always to be async.

#ifndef TOOLS_RANDOM_PROGRAMS_COMPILE_H_
#define TOOLS_RANDOM_PROGRAMS_COMPILE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/target/target.h"
#include "tools/random_programs/dice.h"

namespace sluice::random_programs {

// Its pools are vtcm, l2 and ddr, and it has four threads.
const Target& TestTarget();

// The same with a device: its pools are shared and global, and it has one queue.
const Target& GridTarget();

struct NamedPass {
  const char* name;
  PassFunction run;
};
// From schedule to insert-barriers.
std::span<const NamedPass> Passes();

// It is an absl::InternalError if the result is malformed.
absl::Status RunPass(const NamedPass& pass, Module& module, int64_t threads,
                     const Target& target = TestTarget());

// With constants for its scalar parameters, which the checker can often replay exactly.
Module Specialized(Module module, const std::vector<int64_t>& scalars);

// Writes random stages and clusters on the ops of loops, and keeps those that the pipeliner takes
// for legal. False if it kept none.
bool ScheduleAtRandom(Module& module, int64_t threads, Dice& dice);

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_COMPILE_H_
