// Finds the loads and permutations that put given bytes into the lanes of a vector.

#ifndef BACKENDS_HEXAGON_SELECT_ROUTING_H_
#define BACKENDS_HEXAGON_SELECT_ROUTING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/hexagon/kernels/gather.h"

namespace sluice::hexagon {

struct Routing {
  std::vector<GatherTerm> terms;
  std::string controls;  // A vector for each term.
};

// Lane i is to get the byte at sources[i]. Nothing if that takes more than `max_terms`.
std::optional<Routing> RouteLanes(std::span<const Displacement> sources, int64_t max_terms);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_ROUTING_H_
