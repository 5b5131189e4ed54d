// The three structs that a library takes, on a machine whose memory lies below 4 GiB.

#ifndef BACKENDS_SIM_ARGUMENTS_H_
#define BACKENDS_SIM_ARGUMENTS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/sim/image.h"
#include "backends/sim/mapped_tensor.h"
#include "core/pass/backend.h"

namespace sluice::sim {

// In the order of the call.
enum class Struct : uint8_t { kInputs, kOutputs, kPools };

const std::vector<RunField>& FieldsOf(const RunRequest& request, Struct which);

struct Arguments {
  std::vector<MappedTensor> mapped;
  std::vector<uint32_t> outputs;  // Where the bytes of each are after the run.
};

using Placer = absl::FunctionRef<absl::StatusOr<uint32_t>(const RunField&)>;

// Writes a struct at `address` in `image`, and adds to `arguments`. `place` finds memory for each
// tensor and pool, or for the staging of a mapped tensor, and puts its data there. Word is the
// machine's intptr_t: int32_t or int64_t.
template <typename Word = int32_t>
absl::Status FillStruct(const RunRequest& request, Struct which, Placer place, Image& image,
                        uint32_t address, Arguments& arguments);

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_ARGUMENTS_H_
