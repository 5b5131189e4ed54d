// Replaces copies, commits and waits by calls into the runtime of an engine that runs descriptors
// in the order they were submitted.
//
//   copy.async q0 %a[%i] -> %x        call @dma_1d(%state, 0, %a[%i], 0, %x, 0, 4096)
//   commit q0                    =>
//   wait q0, 0                        %status = call @dma_wait(%state, 1, 1)
//                                     abort_if %status
//
// Descriptors are numbered from 0 as they are submitted. That count, and the count at which each
// group ends, are scalars of the program, so a runtime knows nothing of queues and needs no set-up.
// Each task of a parallel loop has a state of its own. The count starts again, on an idle engine,
// in each iteration of such a loop and after it.

#ifndef PASSES_DMA_LOWER_H_
#define PASSES_DMA_LOWER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::dma {

// The names of three functions in the backend's bitcode. Their integers are intptr_t.
struct Runtime {
  // void (state, number, source, source_offset, destination, destination_offset, bytes)
  //
  // Submits a descriptor that is not empty and is within the engine's limits. Descriptor
  // `number - ring_descriptors` has been waited for.
  std::string copy_1d;
  // The same, ending with (width, rows, source_stride, destination_stride) in place of `bytes`.
  // An engine with max_rows = 1 needs none.
  std::string copy_2d;
  // intptr_t (state, count, submitted)
  //
  // Returns 0 once the first `count` descriptors have ended; the last of them has not been waited
  // for before. After an error it stops the engine and returns SLUICE_RUNTIME_DMA_ERROR.
  std::string wait;
  // If there are any, each function first takes a pointer to these, as 32-bit integers.
  std::vector<int64_t> constants;
};

// `module` is planned. A copy that the target's engine cannot make, or that the core makes sooner,
// is left as a `copy`. Nothing is in flight when an `abort_if` returns.
absl::Status LowerCopies(Module& module, const Target& target, const Runtime& runtime);

}  // namespace sluice::dma

#endif  // PASSES_DMA_LOWER_H_
