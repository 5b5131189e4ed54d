// Records which iteration of a parallel loop touches each address. It is the oracle against which
// the checker is tested, so it is as plain as can be, and slow.

#ifndef CORE_INTERP_COLLISIONS_H_
#define CORE_INTERP_COLLISIONS_H_

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/interp/memory.h"
#include "core/ir/ir.h"

namespace sluice::interp {

class Collisions {
 public:
  explicit Collisions(const Op& loop);

  // Another iteration that has touched a byte of the slice, if either of the two writes it. Private
  // buffers may take the same bytes in turn.
  std::optional<int64_t> Add(int64_t iteration, const View& view, const Slice& slice);

 private:
  struct Touch {
    int64_t iteration;
    bool writes;
    bool is_private;
  };

  std::set<ValueId> private_;
  absl::flat_hash_map<const char*, std::vector<Touch>> touches_;
};

}  // namespace sluice::interp

#endif  // CORE_INTERP_COLLISIONS_H_
