#ifndef TOOLS_RANDOM_PROGRAMS_SPOTS_H_
#define TOOLS_RANDOM_PROGRAMS_SPOTS_H_

#include <vector>

#include "core/ir/ir.h"

namespace sluice::random_programs {

// An op's place, from which it can be removed.
struct Spot {
  Region* region;
  size_t index;
  Op* parallel;  // The innermost such loop around it, or null.

  Op& op() const { return region->ops[index]; }
};

inline void AddSpots(Region& region, Op* parallel, std::vector<Spot>& spots) {
  for (size_t i = 0; i < region.ops.size(); ++i) {
    spots.push_back({&region, i, parallel});
    Op& op = region.ops[i];
    for (Region& inner : op.regions) {
      AddSpots(inner, op.kind == OpKind::kParallel ? &op : parallel, spots);
    }
  }
}

// In the order of the text.
inline std::vector<Spot> SpotsOf(Function& function) {
  std::vector<Spot> spots;
  AddSpots(function.body, nullptr, spots);
  return spots;
}

}  // namespace sluice::random_programs

#endif  // TOOLS_RANDOM_PROGRAMS_SPOTS_H_
