// The packing algorithms that ship with Sluice.

#ifndef PASSES_MEMORY_PACK_ALGORITHMS_H_
#define PASSES_MEMORY_PACK_ALGORITHMS_H_

#include <array>
#include <string_view>

#include "core/pass/packing.h"
#include "passes/memory/pack/greedy.h"
#include "passes/memory/pack/minimize.h"
#include "passes/memory/pack/solve.h"

namespace sluice::pack {

struct NamedAlgorithm {
  std::string_view name;
  std::string_view help;
  Solution (*run)(const Problem&, const Goal&);
};

inline constexpr std::array<NamedAlgorithm, 4> kAlgorithms = {{
    {kDefaultAlgorithm, "Searches exactly, and improves until its steps run out.", Minimize},
    {"hill-climb", "First fit, in orders that it keeps improving.", HillClimb},
    {"greedy-size", "First fit, largest buffer first.", GreedyBySize},
    {"greedy-conflicts", "First fit, the buffer with most conflicts first.", GreedyByConflicts},
}};

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_ALGORITHMS_H_
