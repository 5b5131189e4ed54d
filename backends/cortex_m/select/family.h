// Which kernels a core can run.

#ifndef BACKENDS_CORTEX_M_SELECT_FAMILY_H_
#define BACKENDS_CORTEX_M_SELECT_FAMILY_H_

#include <cstdint>
#include <string_view>

#include "core/target/target.h"

namespace sluice::cortex_m {

enum class Family : uint8_t { kPortable, kDsp, kHelium };

// The best that the description's `cpu` has, or without one its `triple`, after its `features`.
Family FamilyOf(const Target& target);

// What the names of the family's kernels start with.
std::string_view NameOf(Family family);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_SELECT_FAMILY_H_
