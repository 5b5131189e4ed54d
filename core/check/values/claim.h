#ifndef CORE_CHECK_VALUES_CLAIM_H_
#define CORE_CHECK_VALUES_CLAIM_H_

#include <cstdint>
#include <deque>
#include <tuple>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/check/values/difference.h"
#include "core/check/values/whole_call.h"

namespace sluice::check {

inline constexpr int32_t kNoClaim = -1;

// That the program's `node` does the work of the source's `source_node`, or of a tile of it.
struct Claim {
  int32_t node;
  int32_t source_node;
  Tile tile;
  // Where the node's result is first needed, and the claim that this was part of.
  Use use;
  int32_t parent;
  bool rests_on_a_guess;  // At its tile, or at an ancestor's.
  // A cache: the operand, progress and start indices for which FindTile last gave the tile.
  std::tuple<int, int64_t, Numbers> found_for;
};

struct Claims {
  std::deque<Claim> all;
  std::vector<absl::InlinedVector<int32_t, 1>>
      on_node;  // Indices into `all`, by the program's node.
};

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_CLAIM_H_
