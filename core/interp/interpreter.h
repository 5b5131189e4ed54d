// Runs a program directly, with async copies that finish when it is told, and the iterations of
// parallel loops in any order. It is the reference that passes are tested against: a correct
// program gives the same bytes under every Completion, unless an iteration of such a loop aborts.

#ifndef CORE_INTERP_INTERPRETER_H_
#define CORE_INTERP_INTERPRETER_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"

namespace sluice {

// Iterations run forwards under kEager, and otherwise in an order that depends on the seed.
enum class Completion : uint8_t {
  kEager,   // A copy finishes as it starts. This is what the program means.
  kLate,    // It spoils its destination as it starts, and reads its source when a wait forces it.
  kRandom,  // Likewise, but it may also finish after any op.
};

// Receives the words that the extern's C function would. The result matters if it declares one.
using Kernel = std::function<int64_t(std::span<const intptr_t> arguments)>;
// Gives an empty Kernel for one that it cannot run; that call then writes a hash of its inputs.
using KernelResolver = std::function<Kernel(const Extern& callee)>;

struct InterpreterOptions {
  Completion completion = Completion::kEager;
  uint64_t seed = 0;
  int64_t max_steps = 100'000'000;  // Ops and loop iterations.
  KernelResolver resolver;
  // Whether it is an absl::AbortedError that one iteration of a parallel loop writes a byte that
  // another touches. It makes them all run, even after one aborts.
  bool finds_collisions = false;
};

// The value of one parameter: `scalar` for a scalar, `bytes` for a buffer.
struct Argument {
  int64_t scalar = 0;
  std::string bytes;

  bool operator==(const Argument&) const = default;
};

struct Outcome {
  int64_t status = 0;  // What `abort_if` returned, or 0.
  std::vector<Argument>
      arguments;  // As the function left them; `in` buffers are as they were given.

  bool operator==(const Outcome&) const = default;
};

// One argument for each parameter: `scalars` in order, and seeded noise in every buffer.
absl::StatusOr<std::vector<Argument>> NoiseArguments(const Module& module,
                                                     std::span<const int64_t> scalars,
                                                     uint64_t seed);

// Buffers with an `offset` share their pool's bytes, so a bad plan gives wrong results. An access
// out of bounds, a buffer outside its frame, and a copy that is unfinished at return or at either
// end of an iteration of a parallel loop, are located errors.
absl::StatusOr<Outcome> Interpret(const Module& module, std::vector<Argument> arguments,
                                  const InterpreterOptions& options = {});

}  // namespace sluice

#endif  // CORE_INTERP_INTERPRETER_H_
