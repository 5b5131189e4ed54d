#ifndef CORE_TARGET_INDEX_WIDTH_H_
#define CORE_TARGET_INDEX_WIDTH_H_

#include "core/target/target.h"

namespace sluice {

// The bits of the type `index`, which are those of a pointer.
int IndexBits(const Target& target);

}  // namespace sluice

#endif  // CORE_TARGET_INDEX_WIDTH_H_
