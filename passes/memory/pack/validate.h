// Checks a packing. It shares no code with the algorithms.

#ifndef PASSES_MEMORY_PACK_VALIDATE_H_
#define PASSES_MEMORY_PACK_VALIDATE_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/pass/packing.h"

namespace sluice::pack {

// Names the first buffer that is misaligned, off its pin, or on top of another.
absl::Status Validate(const Problem& problem, const std::vector<int64_t>& offsets);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_VALIDATE_H_
